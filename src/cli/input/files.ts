import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { messageOf } from '../../kube/errors.ts';

export interface TextFile {
  name: string;
  text: string;
}

const STDIN = '-';
const MAX_MANIFEST_MIB = 32;

async function orExplain<T>(path: string, reading: Promise<T>): Promise<T> {
  try {
    return await reading;
  } catch (cause) {
    const why = getSystemErrorMap().get((cause as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(cause);
    throw new Error(`Cannot read ${path}: ${why}.`, { cause });
  }
}

/** The size is checked while reading, since a pipe has none beforehand. */
async function bytesOf(stream: AsyncIterable<Buffer>, maxMiB: number): Promise<Buffer> {
  const chunks = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > maxMiB * 2 ** 20) throw new Error(`it is larger than ${maxMiB} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readText(path: string, maxMiB: number): Promise<TextFile> {
  const name = path === STDIN ? 'standard input' : path;
  const bytes = await orExplain(
    name,
    bytesOf(path === STDIN ? process.stdin : createReadStream(path), maxMiB),
  );
  try {
    return { name, text: new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes) };
  } catch {
    throw new Error(`${name} is not text in UTF-8. Save it in that encoding.`);
  }
}

async function filesAt(path: string, recursive: boolean): Promise<string[]> {
  if (path === STDIN || !(await orExplain(path, stat(path))).isDirectory()) return [path];
  const entries = await orExplain(path, readdir(path, { recursive, withFileTypes: true }));
  const files = entries.filter((entry) => !entry.isDirectory() && /\.(ya?ml|json)$/i.test(entry.name));
  if (files.length > 0) return files.map((file) => join(file.parentPath, file.name)).sort();
  throw new Error(
    `${path} holds no .yaml, .yml or .json file.${recursive ? '' : ' To look in its folders, add -R.'}`,
  );
}

/** What kubectl would read for these values of -f. */
export async function readFiles(paths: string[], recursive: boolean): Promise<TextFile[]> {
  const found = await Promise.all(paths.map((path) => filesAt(path, recursive)));
  const files = [];
  for (const path of new Set(found.flat())) files.push(await readText(path, MAX_MANIFEST_MIB));
  return files;
}
