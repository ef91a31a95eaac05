/** Reads a service account's JSON key from a Secret. No message quotes the file. */
import { createPrivateKey, type KeyObject } from 'node:crypto';
import { CloudError } from '../../plan/errors.ts';
import { isObject } from '../../runtime/objects.ts';

const DEFAULT_KEY = 'key.json';
export const MAX_KIB = 64;
/** No cloud hands out a shorter key, and none can sign a JWT. */
const LEAST_RSA_BITS = 2048;

export interface KeyFile {
  /** Its key in the Secret. */
  name: string;
  fields: Record<string, unknown>;
}

export function badKeyFile({ name }: Pick<KeyFile, 'name'>, problem: string): CloudError {
  return new CloudError('credentials', `${name} ${problem}`);
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined; // The parser's own message quotes the text.
  }
}

function whyNotAnObject(text: string): string {
  if (text.trim() === '') return 'is empty. Put the key file there.';
  if (isObject(parsed(Buffer.from(text, 'base64').toString()))) {
    return "is still base64-encoded. Put the plain file under the Secret's stringData, or encode it once under data.";
  }
  if (!text.trimStart().startsWith('{'))
    return "is not a JSON key file. Download the service account's key as JSON.";
  return text.trimEnd().endsWith('}')
    ? 'is not valid JSON. Copy the file again as it was downloaded, with no line breaks added.'
    : 'is cut short. Copy the whole file again.';
}

export function readKeyFile(secret: Record<string, Uint8Array>, key: string | undefined): KeyFile {
  const keys = Object.keys(secret);
  const name = key ?? (keys.length === 1 ? keys[0] : undefined) ?? DEFAULT_KEY;
  if (!keys.includes(name)) {
    const advice = 'Add it, or name the right one in spec.credentials.secretRef.key.';
    throw new CloudError(
      'credentials',
      `The Secret has no key "${name}" (its keys: ${keys.join(', ') || 'none'}). ${advice}`,
    );
  }
  if ((secret[name]?.length ?? 0) > MAX_KIB * 1024)
    throw badKeyFile(
      { name },
      `is larger than ${MAX_KIB} KiB, which no key file is. Use the file that the cloud hands out.`,
    );
  const text = new TextDecoder().decode(secret[name]);
  if (/[\0\uFFFD]/.test(text))
    throw badKeyFile({ name }, 'is not UTF-8 text. Save the JSON key as UTF-8, and update the Secret.');
  const fields = parsed(text);
  if (isObject(fields)) return { name, fields };
  throw badKeyFile({ name }, whyNotAnObject(text));
}

export function textIn(file: KeyFile, field: string): string {
  const value = file.fields[field];
  if (typeof value === 'string' && value !== '') return value;
  throw badKeyFile(file, `has no "${field}". Use the whole key file, as the cloud hands it out.`);
}

/** Undefined unless the PEM text holds a private RSA key that can sign a JWT. */
export function rsaKeyOf(pem: string): KeyObject | undefined {
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyType === 'rsa' && (key.asymmetricKeyDetails?.modulusLength ?? 0) >= LEAST_RSA_BITS)
      return key;
  } catch {
    // OpenSSL's reasons mean nothing to a user.
  }
  return undefined;
}

export function privateKeyIn(file: KeyFile, field: string): KeyObject {
  const key = rsaKeyOf(textIn(file, field));
  if (key) return key;
  throw badKeyFile(
    file,
    `has a damaged "${field}": it is not an RSA key in PEM form. Copy the file again, or make a new key.`,
  );
}
