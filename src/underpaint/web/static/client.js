// Asks the server for a job. messages.py describes what travels.

const LENGTH_BYTES = 4;
const NEWLINE = 10;

export class Failure extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

function encode(fields) {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== "");
  const files = given.filter(([, value]) => value instanceof Blob);
  const head = Object.fromEntries(given.filter(([, value]) => !(value instanceof Blob)));
  head.files = files.map(([name, file]) => [name, file.size]);
  return new Blob([JSON.stringify(head), "\n", ...files.map(([, file]) => file)]);
}

function decode(message) {
  let start = message.indexOf(NEWLINE) + 1;
  const { files, ...fields } = JSON.parse(new TextDecoder().decode(message.subarray(0, start)));
  for (const [name, length] of files) {
    // This type keeps a browser from ever running a revealed file as a page.
    fields[name] = new Blob([message.subarray(start, (start += length))], { type: "application/octet-stream" });
  }
  return fields;
}

async function* messages(stream) {
  const reader = stream.getReader();
  let rest = new Uint8Array();
  async function take(count) {
    const taken = new Uint8Array(count);
    for (let filled = 0; filled < count; ) {
      if (!rest.length && !(rest = (await reader.read()).value)) return null;
      const part = rest.subarray(0, count - filled);
      taken.set(part, filled);
      filled += part.length;
      rest = rest.subarray(part.length);
    }
    return taken;
  }
  for (let length; (length = await take(LENGTH_BYTES)); ) {
    yield decode(await take(new DataView(length.buffer).getUint32(0)));
  }
}

export async function ask(job, fields = {}, { signal, onProgress } = {}) {
  const body = encode({ job, ...fields });
  const limit = body.size > 1 << 20 ? (await setup).max_request_bytes : Infinity;
  if (body.size > limit) throw new Failure(`the page takes at most ${limit >> 20} MiB at once`);
  let answer;
  try {
    const response = await fetch("work", { method: "POST", body, signal });
    if (!response.ok) throw new Failure(await response.text());
    // To the very end, since the server takes a closed connection for Cancel.
    for await (const message of messages(response.body)) {
      if (message.progress) onProgress?.(...message.progress);
      else answer = message;
    }
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
  }
  signal?.throwIfAborted();
  if (!answer) throw new Failure("underpaint has stopped, or a file has changed since you chose it");
  if (answer.error) throw new Failure(answer.error, answer.status);
  return answer;
}

export const setup = ask("setup");
