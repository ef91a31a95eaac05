/** Reads an access key from a Secret: the console's credentials.csv, or a key for each part. No message quotes it. */
import { CloudError } from '../../plan/errors.ts';
import { MAX_KIB } from '../shared/key-file.ts';

export interface AccessKey {
  accessKey: string;
  secretKey: string;
  /** Of a temporary key. */
  securityToken?: string;
}

type Secret = Record<string, Uint8Array>;

const DEFAULT_FILE = 'credentials.csv';
const HEADINGS = { accessKey: /^access[ _]key[ _]id$/i, secretKey: /^secret[ _]access[ _]key$/i };

const bad = (message: string) => new CloudError('credentials', message);

function textIn(secret: Secret, name: string): string {
  if ((secret[name]?.length ?? 0) > MAX_KIB * 1024)
    throw bad(`${name} is larger than ${MAX_KIB} KiB, which no access key is.`);
  const text = new TextDecoder().decode(secret[name]);
  if (text.includes('\0')) throw bad(`${name} is not UTF-8 text. Save it as UTF-8, and update the Secret.`);
  return text.trim();
}

function checked({ accessKey, secretKey, securityToken }: AccessKey, source: string): AccessKey {
  const problems: [isThere: boolean, what: string][] = [
    [!/^[A-Za-z0-9]+$/.test(accessKey), 'The access key id is empty, or has more than letters and digits'],
    [!/^[!-~]+$/.test(secretKey), 'The secret access key is empty, or has spaces or other stray characters'],
    [
      accessKey.length > secretKey.length,
      'The secret access key is shorter than its id: it is cut short, or the two are swapped',
    ],
    [!/^[!-~]*$/.test(securityToken ?? ''), 'The security token has spaces or line breaks'],
  ];
  const [, what] = problems.find(([isThere]) => isThere) ?? [];
  if (what !== undefined) throw bad(`${what}. Correct ${source}.`);
  return { accessKey, secretKey, securityToken };
}

/** No cell of this file holds its separator, which a spreadsheet may have changed. */
function fromFile(secret: Secret, name: string): AccessKey {
  const text = textIn(secret, name);
  const [, separator = ','] = /([,;\t|])["' ]*(secret|access)[ _]/i.exec(text) ?? [];
  const rows = text
    .split(/[\r\n]+/)
    .map((line) => line.split(separator).map((cell) => cell.replace(/^[\s"']+|[\s"']+$/g, '')));
  const top = rows.findIndex((row) => row.some((cell) => HEADINGS.accessKey.test(cell)));
  const columnOf = (heading: RegExp) => rows[top]?.findIndex((cell) => heading.test(cell)) ?? -1;
  const [idColumn, secretColumn] = [columnOf(HEADINGS.accessKey), columnOf(HEADINGS.secretKey)];
  if (secretColumn < 0) {
    throw bad(
      `${name} lacks the columns "Access Key Id" and "Secret Access Key". Use the credentials.csv of Huawei's console, not base64-encoded.`,
    );
  }
  const keys = rows.slice(top + 1).filter((row) => row[idColumn]);
  if (keys.length !== 1) throw bad(`${name} holds ${keys.length} access keys. It must hold one.`);
  return checked({ accessKey: keys[0]?.[idColumn] ?? '', secretKey: keys[0]?.[secretColumn] ?? '' }, name);
}

export function readAccessKey(secret: Secret, key: string | undefined): AccessKey {
  const keys = Object.keys(secret);
  const parts = ['accessKey', 'secretKey'].filter((part) => keys.includes(part));
  if (key === undefined && parts.length === 2) {
    const [accessKey = '', secretKey = '', securityToken] = [...parts, 'securityToken'].map((part) =>
      textIn(secret, part),
    );
    return checked({ accessKey, secretKey, securityToken }, 'the Secret');
  }
  const name = key ?? (keys.length === 1 && parts.length === 0 ? keys[0] : undefined) ?? DEFAULT_FILE;
  if (keys.includes(name)) return fromFile(secret, name);
  throw bad(
    `The Secret has no key "${name}" (its keys: ${keys.join(', ') || 'none'}). Add it, or both accessKey and secretKey with no spec.credentials.secretRef.key.`,
  );
}
