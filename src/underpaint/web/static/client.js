// Asks the server for a job. messages.py describes what travels.

const LENGTH_BYTES = 4;
const NEWLINE = 10;

/** As errors.UnderpaintError: a reason, the remedies, and the argument that it is about. */
export class Failure extends Error {
  constructor(reason, { status, remedies = [], about } = {}) {
    super(reason);
    Object.assign(this, { status, remedies, about });
  }
}

/** A browser reads a chosen file only when asked, and by then it may be another. */
async function contents(blob) {
  const bytes = await blob.arrayBuffer().catch(() => undefined);
  if (bytes?.byteLength === blob.size) return bytes;
  throw new Failure(`“${blob.name}” has been changed, moved or locked since you chose it. Choose it again`);
}

async function encode(fields) {
  const files = [];
  let total = 0;
  const head = JSON.stringify(fields, (_, value) => {
    if (!(value instanceof Blob)) return value === "" ? undefined : value;
    files.push(value);
    total += value.size;
    return { $file: [total - value.size, value.size] };
  });
  const limit = files.length ? (await setup).max_request_bytes : Infinity;
  if (total > limit) throw new Failure(`the page takes at most ${limit >> 20} MiB at once. Choose fewer or smaller files`);
  return new Blob([head, "\n", ...(await Promise.all(files.map(contents)))]);
}

function decode(message) {
  const body = message.indexOf(NEWLINE) + 1;
  return JSON.parse(new TextDecoder().decode(message.subarray(0, body)), (_, value) => {
    if (!value?.$file) return value;
    const [start, length] = value.$file;
    // This type keeps a browser from ever running a revealed file as a page.
    return new Blob([message.subarray(body + start, body + start + length)], { type: "application/octet-stream" });
  });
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
  const body = await encode({ job, ...fields });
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
  if (!answer) throw new Failure("the program behind this page has stopped. Run “underpaint ui” again, and use the page that it opens");
  if (answer.error) throw new Failure(answer.error, answer);
  return answer;
}

export const setup = ask("setup");
