import type { Step } from '../../../api/operation.ts';
import type { Intent } from '../../../plan/cloud.ts';
import { canonical } from '../../../plan/digest.ts';
import type { Ref } from '../../shared/actions.ts';
import { found } from '../../shared/names.ts';
import { frozen } from '../actions/network.ts';
import { allocateIp, bindIp, releaseIp, unbindIp } from '../actions/public-ips.ts';
import { IMPACTS } from '../impacts.ts';
import type { WantedNic } from '../place.ts';
import type { Port, PublicIp, Subnet } from '../resources.ts';
import type { Holdings } from '../survey.ts';
import { poolsOf } from './placement.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

export const ipOn = ({ publicIps }: Holdings, port: Port | undefined) =>
  publicIps.find(({ port_id }) => port && port_id === port.id);

export function ipsOf({ vm, publicIps }: Holdings): PublicIp[] {
  return publicIps.filter(
    ({ port_id }) => port_id && vm?.addresses.some((address) => address['OS-EXT-IPS:port_id'] === port_id),
  );
}

/** The spec names it, or last did, so it is the user's and never released. */
export function isNamed({ asked, applied }: Intent, { public_ip_address: address }: PublicIp): boolean {
  return [...Object.values(asked), ...Object.values(applied)].includes(canonical({ address }));
}

export const unbinding = ({ id, port_id = '', public_ip_address }: PublicIp): Step =>
  unbindIp.step({ id, portId: port_id }, { summary: `unbind the public IP ${public_ip_address}` });

const releasing = (ip: Ref) => releaseIp.step({ ip }, { summary: 'release the public IP' });

/** `field` is the interface's. Only an address that we allocated for it is released. */
export function dropping({ intent }: Worksheet, field: string, ip: PublicIp | undefined): Step[] {
  if (!ip) return [];
  const isOurs =
    intent.applied[`${field}.publicIP`] === '{}' && !intent.owner.adopted && !isNamed(intent, ip);
  return [unbinding(ip), ...(isOurs ? [releasing({ id: ip.id })] : [])];
}

function givenIp(sheet: Worksheet, field: string, address: string, subnet: Subnet): PublicIp | undefined {
  const ip = sheet.survey.publicIps.find(({ public_ip_address }) => public_ip_address === address);
  if (!ip) {
    sheet.obstruct(
      field,
      'ReferenceNotFound',
      `the account holds no public IP ${address}. Correct it, or write publicIP: {}.`,
    );
  } else if (ip.site_id && ip.site_id !== subnet.site_id) {
    sheet.unsupported(
      field,
      `${address} is at another site than the subnet ${subnet.name}, and cannot move.`,
    );
  } else if (ip.port_id && !ipsOf(sheet.survey).includes(ip)) {
    sheet.obstruct(field, 'InUse', `${address} is bound to the port ${ip.port_id}. Unbind it there.`);
  }
  return ip;
}

/** The steps that give an interface with no public IP the one that it asks for. */
export function providing(sheet: Worksheet, nic: WantedNic): Step[] {
  const { survey, intent } = sheet;
  const [field, subnet, wanted] = [`${nic.field}.publicIP`, found(nic.subnet), nic.spec.publicIP];
  if (!wanted || !subnet) return [];
  const binding = (ip: Ref, undo?: Step[]) =>
    bindIp.step({ ip, subnet: frozen(subnet) }, { summary: 'bind the public IP', undo });

  // Someone may have unbound the one that it had.
  const ip =
    wanted.address === undefined
      ? survey.publicIps.find(({ id, port_id }) => id === intent.pins[field] && !port_id)
      : givenIp(sheet, field, wanted.address, subnet);
  if (ip) return [binding({ id: ip.id })];
  const known = survey.publicIps.filter(({ port_id }) => !port_id).map(({ id }) => id);
  const args = { siteId: subnet.site_id, poolId: poolsOf(survey)[0]?.pool_id, key: field, known };
  return [
    allocateIp.step(args, { summary: 'allocate a public IP', once: true }),
    binding({ made: field }, [releasing({ made: field })]),
  ];
}

/** For an interface that the VM has. */
export function comparePublicIp(sheet: Comparing, nic: WantedNic): void {
  const { survey, intent } = sheet;
  const [field, wanted, present] = [`${nic.field}.publicIP`, nic.spec.publicIP, ipOn(survey, nic.port)];
  const pin = present?.id ?? intent.pins[field];
  if (pin !== undefined) sheet.pins[field] = pin;
  const fits = (ip: PublicIp) =>
    wanted?.address === undefined ? !isNamed(intent, ip) : wanted.address === ip.public_ip_address;
  if (wanted ? present && fits(present) : !present || !sheet.isRemoved(field)) return;

  const impact = IMPACTS['networkInterfaces[].publicIP'];
  const steps = [...dropping(sheet, nic.field, present), ...providing(sheet, nic)];
  sheet.change({
    field,
    from: present?.public_ip_address,
    to: wanted && (wanted.address ?? 'any'),
    impact,
    steps,
  });
}
