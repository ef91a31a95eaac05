/** Which VMs the flags of `import` ask for. */
import type { Provider } from '../../api/account.ts';
import { ADAPTERS } from '../../clouds/registry.ts';
import { readText } from '../input/files.ts';
import { counted, warn } from '../output/terminal.ts';
import { readTerraformState, SECRET_ATTRIBUTES, type TerraformResource } from './terraform.ts';

const MAX_STATE_MIB = 128;

export interface Candidate {
  /** Or an alias of it. */
  id: string;
  /** What messages call it. */
  label: string;
  secrets: string[];
  /** What is known of it that the cloud does not show. */
  omissions: string[];
}

export const candidateOf = (id: string): Candidate => ({ id, label: id, secrets: [], omissions: [] });

export async function readState(path: string): Promise<TerraformResource[]> {
  const file = await readText(path, MAX_STATE_MIB);
  const types = Object.values(ADAPTERS).map(({ terraform }) => terraform.type);
  const vms = readTerraformState(file).filter(({ type }) => types.includes(type));
  if (vms.length > 0) return vms;
  throw new Error(`${file.name} holds none of ${types.join(', ')}.`);
}

function idOf({ address, attributes }: TerraformResource, provider: Provider): string {
  const { idAttribute, linkAttribute } = ADAPTERS[provider].terraform;
  const [id, link] = [attributes[idAttribute], linkAttribute && attributes[linkAttribute]];
  if (typeof id !== 'string' || id === '')
    throw new Error(`${address} has no ${idAttribute} in the state. Run "terraform refresh" first.`);
  return typeof link === 'string' && link !== '' && !id.includes('/') ? link : id;
}

export function candidatesIn(resources: TerraformResource[], provider: Provider): Candidate[] {
  const { type } = ADAPTERS[provider].terraform;
  const own = resources.filter((resource) => resource.type === type);
  if (own.length === 0) throw new Error(`The state holds no ${type}, and the account is on ${provider}.`);
  if (own.length < resources.length)
    warn(
      `Skipped ${counted(resources.length - own.length, 'VM')} on other clouds. Import those with their accounts.`,
    );
  const isSet = (value: unknown) => (Array.isArray(value) ? value.length > 0 : Boolean(value));
  return own.map((resource) => ({
    id: idOf(resource, provider),
    label: resource.address,
    secrets: resource.secrets,
    omissions: SECRET_ATTRIBUTES.filter((name) => isSet(resource.attributes[name])).map(
      (name) => `Terraform gave it ${name}, which is never printed. A rebuild or a new VM would lack it.`,
    ),
  }));
}
