/** Performs a Dockerfile's steps in plain folders, with this machine's Node in place of the base image. */
import { cp, mkdir, readFile, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { expect } from 'chai';
import { run } from './checkout.ts';

export interface Image {
  /** The folder that stands for `/`. */
  root: string;
  workdir: string;
  user?: string;
  entrypoint: string[];
  cmd: string[];
}

const linesOf = async (file: string) =>
  (await readFile(file, 'utf8')).split('\n').filter((line) => /^[^#\s]/.test(line));

/** What .dockerignore lets through. */
async function buildContext(source: string, context: string) {
  const [first, ...exceptions] = await linesOf(join(source, '.dockerignore'));
  expect(first, 'the first pattern of .dockerignore').to.equal('*');
  for (const line of exceptions) {
    expect(line).to.match(/^![\w./-]+$/);
    await cp(join(source, line.slice(1)), join(context, line.slice(1)), { recursive: true });
  }
}

async function copy(from: string, sources: string[], image: Image, target: string) {
  for (const source of sources.map((name) => join(from, name))) {
    const isIntoFolder = target.endsWith('/') && (await stat(source)).isFile();
    const to = join(image.root, image.workdir, target, isIntoFolder ? basename(source) : '');
    await mkdir(dirname(to), { recursive: true });
    await cp(source, to, { recursive: true, verbatimSymlinks: true });
  }
}

/** Throws at an instruction that it does not know, rather than skip it. */
export async function buildImage(source: string, dir: string): Promise<Image> {
  const context = join(dir, 'context');
  await buildContext(source, context);
  const stages = new Map<string, Image>();
  let image: Image;

  for (const line of await linesOf(join(source, 'Dockerfile'))) {
    const [instruction, ...words] = line.split(' ');
    const rest = words.join(' ');
    if (instruction === 'FROM') {
      image = { root: join(dir, `stage-${stages.size}`), workdir: '/', entrypoint: [], cmd: [] };
      stages.set(`--from=${words[2]}`, image);
    } else if (instruction === 'WORKDIR') {
      image.workdir = rest;
      await mkdir(join(image.root, rest), { recursive: true });
    } else if (instruction === 'COPY') {
      const from = words[0].startsWith('--') ? stages.get(words.shift()).root : context;
      await copy(from, words.slice(0, -1), image, words.at(-1));
    } else if (instruction === 'RUN') await run(['sh', '-c', rest], { cwd: join(image.root, image.workdir) });
    else if (instruction === 'USER') image.user = rest;
    else if (instruction === 'ENTRYPOINT') image.entrypoint = JSON.parse(rest);
    else if (instruction === 'CMD') image.cmd = JSON.parse(rest);
    else if (instruction !== 'EXPOSE') throw new Error(`Teach this test the instruction in: ${line}`);
  }
  return image;
}
