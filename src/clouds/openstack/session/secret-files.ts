import { X509Certificate } from 'node:crypto';
import { win32 } from 'node:path';
import { createSecureContext } from 'node:tls';
import { LineCounter, parseDocument, visit, type Document, type ErrorCode } from 'yaml';
import type { TlsSettings } from '../../../http/client.ts';
import { CloudError } from '../../../plan/errors.ts';

export type SecretData = Record<string, Uint8Array>;

const CLOUDS_KEYS = ['clouds.yaml', 'clouds.yml', 'clouds.json'];
const SECURE_KEYS = ['secure.yaml', 'secure.yml', 'secure.json'];
const PUBLIC_KEYS = ['clouds-public.yaml', 'clouds-public.yml', 'clouds-public.json'];
const CA_KEYS = ['ca.crt', 'cacert'];
const MAX_YAML_KIB = 256;
const MAX_NAMES_SHOWN = 20;

export const QUOTING_ADVICE =
  'Put a value in single quotes if it holds ": " or " #", or starts with a symbol.';

/** The parser's own messages quote the file, so we go by their codes. */
const YAML_ADVICE: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'Indent with spaces, not tabs.',
  MULTIPLE_DOCS: 'A second document starts there; put all entries under one "clouds:".',
  BAD_DQ_ESCAPE: 'A backslash in double quotes starts an escape; use single quotes.',
  MISSING_CHAR: 'A closing quote, a bracket, or a colon and its space is missing there or earlier.',
  RESOURCE_EXHAUSTION: 'It is nested too deeply.',
};

const PASTING_MISTAKES: [RegExp, string][] = [
  [
    /^[ \t]*(export |\$env:)?OS_[A-Z_]+ ?=/m,
    'this is an openrc script, not a clouds.yaml. In Horizon, download the clouds.yaml under API Access.',
  ],
  [/^```/m, 'remove the Markdown code fence that was copied with the file.'],
  [
    /^[ \t]*(- )?([\w-]+:)?\u00a0/m,
    'replace the no-break space, as copied from a web page, with a plain one.',
  ],
];

export function badCredentials(message: string): CloudError {
  return new CloudError('credentials', message);
}

export function listNames(names: Iterable<string>): string {
  const all = [...new Set(names)];
  const shown = all.slice(0, MAX_NAMES_SHOWN).map((name) => name.slice(0, 64));
  return shown.join(', ') + (all.length > shown.length ? ', …' : '') || 'none';
}

/** The keys of the Secret that hold clouds.yaml and, if they are there, secure.yaml and clouds-public.yaml. */
export function findFiles(
  secret: SecretData,
  key?: string,
): { clouds: string; secure?: string; profiles?: string } {
  const keys = Object.keys(secret);
  const clouds = key ?? firstKey(secret, CLOUDS_KEYS) ?? (keys.length === 1 ? keys[0] : undefined);
  if (clouds === undefined || !keys.includes(clouds)) {
    throw badCredentials(
      `The Secret has no key "${key ?? 'clouds.yaml'}" (its keys: ${listNames(keys)}). ` +
        'Add it, or name the right one in spec.credentials.secretRef.key.',
    );
  }
  return { clouds, secure: firstKey(secret, SECURE_KEYS), profiles: firstKey(secret, PUBLIC_KEYS) };
}

function firstKey(secret: SecretData, candidates: string[]): string | undefined {
  return candidates.find((key) => Object.hasOwn(secret, key));
}

/** A top-level section of a file, with mappings as Maps and every scalar as the text that was written. */
export function readCloudsSection(
  secret: SecretData,
  key: string,
  section = 'clouds',
): Map<unknown, unknown> {
  if ((secret[key]?.length ?? 0) > MAX_YAML_KIB * 1024) {
    throw badCredentials(
      `${key} is larger than ${MAX_YAML_KIB} KiB. Keep only the entries that Drover needs.`,
    );
  }
  // A lone CR is a line end in YAML, but not to our parser.
  const text = readText(secret, key).replace(/\r\n?/g, '\n');
  for (const [pattern, explanation] of PASTING_MISTAKES) {
    const at = text.search(pattern);
    if (at >= 0) throw badCredentials(`${key}, line ${text.slice(0, at).split('\n').length}: ${explanation}`);
  }
  const content = parseYaml(key, text);
  if (content === null) return new Map();
  if (typeof content === 'string' && Buffer.from(content, 'base64').includes('clouds')) {
    throw badCredentials(
      `${key} is still base64-encoded. Put the plain file under the Secret's stringData, or encode it once under data.`,
    );
  }
  const clouds: unknown = content instanceof Map ? content.get(section) : undefined;
  if (clouds === null) return new Map();
  if (clouds instanceof Map) return clouds;
  throw badCredentials(
    `${key} must have a top-level "${section}:" with the named entries indented below it.`,
  );
}

function readText(secret: SecretData, key: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(secret[key]);
  } catch {
    throw badCredentials(`${key} is not UTF-8 text. Save it as UTF-8 and update the Secret.`);
  }
}

function parseYaml(key: string, text: string): unknown {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    // No numbers or booleans: a password 007 or an id 12e345 must stay as it is.
    schema: 'failsafe',
    customTags: ['null'],
    merge: true,
    // As in the official client, the last of two equal keys counts.
    uniqueKeys: false,
    prettyErrors: false,
    lineCounter,
  });
  const invalidAt = (offset: number, advice = `Check the indentation. ${QUOTING_ADVICE}`) => {
    const { line, col } = lineCounter.linePos(offset);
    return badCredentials(`${key} is not valid YAML at line ${line}, column ${col}. ${advice}`);
  };

  // An unknown tag is a value that starts with "!", which would be read without its first word.
  const problem = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (problem) throw invalidAt(problem.pos[0], YAML_ADVICE[problem.code]);
  const dangling = danglingAliasOffset(document);
  if (dangling !== undefined) throw invalidAt(dangling, `No anchor matches this alias. ${QUOTING_ADVICE}`);
  try {
    return document.toJS({ mapAsMap: true, maxAliasCount: 1000 });
  } catch {
    throw badCredentials(`${key} has aliases that expand too far, or a "<<" that merges no mapping.`);
  }
}

function danglingAliasOffset(document: Document): number | undefined {
  const anchors = new Set<string | undefined>();
  let offset: number | undefined;
  visit(document, {
    Value: (_, node) => void anchors.add(node.anchor),
    Alias(_, alias) {
      if (!anchors.has(alias.source)) offset ??= alias.range?.[0];
    },
  });
  return offset;
}

/** clouds.yaml names these files by path. We take them from the Secret, and never read a local file. */
export function readTls(
  secret: SecretData,
  paths: { cacert?: string; cert?: string; key?: string },
  insecure: boolean,
): TlsSettings {
  const read = (setting: keyof typeof paths, defaults: string[] = []) => {
    const path = paths[setting];
    // The Windows flavour splits at both kinds of slash.
    const names = path === undefined ? [] : [win32.basename(path)];
    const found = firstKey(secret, [...names, ...defaults]);
    if (found !== undefined) return readText(secret, found);
    if (path === undefined) return undefined;
    if (path.includes('-----BEGIN')) {
      throw badCredentials(`"${setting}" must name another key of the Secret; move the PEM text there.`);
    }
    throw badCredentials(
      `"${setting}" names a file, and Drover reads files only from the Secret. Add it there under the key ${listNames(names)}.`,
    );
  };

  const ca = insecure ? undefined : read('cacert', CA_KEYS);
  // An empty ca.crt is common in Secrets that a template or an issuer made.
  if (ca?.trim()) check(() => new X509Certificate(ca), 'The CA file in the Secret is not a PEM certificate.');
  const cert = read('cert');
  if (cert === undefined) return { ca, insecure };

  const key = read('key') ?? cert;
  check(
    () => createSecureContext({ cert, key }),
    '"cert" and "key" must name a PEM certificate and its own private key, with no passphrase.',
  );
  return { ca, cert, key, insecure };
}

function check(attempt: () => unknown, message: string): void {
  try {
    attempt();
  } catch {
    throw badCredentials(message);
  }
}
