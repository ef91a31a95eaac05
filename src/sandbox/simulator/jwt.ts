import { generateKeyPairSync, type KeyObject } from 'node:crypto';
import { errors, jwtVerify, type JWTPayload, type JWTVerifyOptions } from 'jose';

let pair: { publicKey: KeyObject; privateKey: KeyObject } | undefined;

/** The RSA key behind every key file that a simulator issues. Making one is slow, so a process makes only one. */
export function serviceAccountKey(): { privatePem: string; publicPem: string } {
  const { privateKey, publicKey } = keyPair();
  return {
    privatePem: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
    publicPem: publicKey.export({ type: 'spki', format: 'pem' }).toString(),
  };
}

/** Gives the claims of a JWT signed with that key, or else jose's account of what is wrong with it. */
export async function verifyJwt(
  jwt: string,
  options: JWTVerifyOptions,
): Promise<JWTPayload | errors.JOSEError> {
  try {
    return (await jwtVerify(jwt, keyPair().publicKey, options)).payload;
  } catch (error) {
    if (error instanceof errors.JOSEError) return error;
    throw error;
  }
}

function keyPair() {
  return (pair ??= generateKeyPairSync('rsa', { modulusLength: 2048 }));
}
