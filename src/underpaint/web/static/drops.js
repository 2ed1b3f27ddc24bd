// Files as they arrive: chosen, dropped or pasted, and out of folders and ZIP files.

import { Failure, ask, setup } from "./client.js";

const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
const called = (method, owner) => new Promise((resolve, reject) => method.call(owner, resolve, reject));

/** Files, and the entries of folders. A browser gives them only while the event lasts. */
export function filesOf(transfer) {
  const items = [...transfer.items].filter(({ kind }) => kind === "file");
  return items.map((item) => (item.webkitGetAsEntry()?.isDirectory ? item.webkitGetAsEntry() : item.getAsFile())).filter(Boolean);
}

export function acceptDrops(zone, onFiles) {
  zone.addEventListener("dragover", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    event.stopPropagation();
    zone.classList.add("over");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    zone.classList.remove("over");
    if (!carriesFiles(event)) return;
    event.preventDefault();
    event.stopPropagation();
    const files = filesOf(event.dataTransfer);
    if (files.length) onFiles(files);
  });
}

export function acceptChoices(input, onFiles) {
  input.onchange = () => {
    const files = [...input.files];
    input.value = ""; // so that the same file can be chosen again
    if (files.length) onFiles(files);
  };
}

async function picturesIn(folder, suffixes) {
  const [reader, entries, found] = [folder.createReader(), [], []];
  for (let more; (more = await called(reader.readEntries, reader)).length; ) entries.push(...more);
  entries.sort((one, other) => one.name.localeCompare(other.name, "en", { numeric: true }));
  // Hidden files and folders hold thumbnails and the like.
  for (const entry of entries.filter(({ name }) => !name.startsWith("."))) {
    if (entry.isDirectory) found.push(...(await picturesIn(entry, suffixes)));
    else if (suffixes.some((suffix) => entry.name.toLowerCase().endsWith(suffix))) {
      found.push(Object.assign(await called(entry.file, entry), { label: entry.fullPath.slice(1) }));
    }
  }
  return found;
}

async function opened(file, archives) {
  if (file.isDirectory) {
    return picturesIn(file, (await setup).picture_suffixes).catch(() => {
      throw new Failure(`the browser cannot read the folder “${file.name}”. Choose the pictures in it instead`);
    });
  }
  if (!archives || !/\.zip$/i.test(file.name)) return [file];
  return (await ask("unzip", { archive: file })).pictures.map(({ name, data }) => new File([data], name));
}

/** Each folder gives way to its pictures, and so does each ZIP file if `archives` is set. */
export async function unpacked(files, { archives = false } = {}) {
  const found = [];
  for (const file of files) found.push(...(await opened(file, archives)));
  if (!found.length) throw new Failure(`there is no picture in “${files[0].name}”`);
  return found;
}

export const labelOf = (file) => file.label ?? file.name;
