import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The same from src/ and from dist/. */
export const PACKAGE_ROOT = fileURLToPath(new URL('../..', import.meta.url));

export const exampleFile = (name: string) => join(PACKAGE_ROOT, 'examples', `${name}.yaml`);
