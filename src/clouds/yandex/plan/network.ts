/** Compares interfaces. Security groups and public addresses change live; all else needs the VM stopped. */
import type { Step } from '../../../api/operation.ts';
import type { Difference } from '../../shared/entries.ts';
import { addNat, attachNic, detachNic, removeNat, updateNic } from '../actions/network.ts';
import {
  addressSpecs,
  groupsText,
  hasAddresses,
  isPlaced,
  keepingAddresses,
  natOf,
  type Placement,
} from '../nic.ts';
import type { Nat, Nic } from '../resources.ts';
import { addressesOf, matchNics, type Entry, type Matching } from './nics.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

const MOST_GROUPS = 5;
const INDEXES = ['0', '1', '2', '3', '4', '5', '6', '7'];

/** Stricter than an id need be, so that a name is caught before a VM is stopped or deleted over it. */
const VPC_ID = /^[a-z0-9]{20}$/;

const whenStopped = (summary: string) => ({ summary, allowedIn: ['Stopped' as const] });

const placeText = ({ subnetId, ipv4, ipv6 }: Placement) => [subnetId, ipv4, ipv6].filter(Boolean).join(' ');
const placeOf = (nic: Nic) => keepingAddresses({ subnetId: nic.subnetId }, nic);

/** What was last asked for a setting of this entry, or of the one that it succeeds. */
const recorded = ({ intent }: Worksheet, { field, formerField }: Entry, setting: string) =>
  intent.applied[`${formerField ?? field}.${setting}`];

function placementOf(sheet: Worksheet, entry: Entry): Placement {
  const { ipv6, yandex } = entry.spec;
  const wasManaged =
    recorded(sheet, entry, 'yandex.enableIpv6') !== undefined || entry.formerField?.includes(':');
  const hasIpv6 = ipv6 === undefined ? (yandex?.enableIpv6 ?? (wasManaged ? false : undefined)) : true;
  return { ...addressesOf(entry.spec), hasIpv6 };
}

/** Undefined if they are not managed. */
function groupsOf(
  { intent }: Worksheet,
  entry: Entry | undefined,
): { field: string; ids: string[] } | undefined {
  const own = entry?.spec.yandex?.securityGroups;
  const ownField = `${entry?.field ?? ''}.yandex.securityGroups`;
  const ids = own ?? intent.spec.securityGroups;
  return ids && { field: own || ownField in intent.applied ? ownField : 'securityGroups', ids };
}

/** The NAT that the interface is to have. `present` itself if that will do. */
function natFor(sheet: Worksheet, entry: Entry): Nat | undefined {
  const { publicIP } = entry.spec;
  const present = natOf(entry.nic);
  const before = recorded(sheet, entry, 'publicIP');
  if (!publicIP) return before === undefined ? present : undefined;
  // Any address will do for `{}`, but for the reserved one that the spec has just let go of.
  const isLetGo = Boolean(present?.address && before?.includes(`"${present.address}"`));
  const willDo =
    present && (publicIP.address === undefined ? !isLetGo : publicIP.address === present.address);
  return willDo ? present : { address: publicIP.address, dnsRecords: present?.dnsRecords };
}

function checkIds(sheet: Worksheet, { wanted }: Matching): void {
  const check = (field: string, kind: string, ids: (string | undefined)[]) => {
    for (const id of ids.filter((each) => each !== undefined && !VPC_ID.test(each))) {
      sheet.obstruct(
        field,
        'ReferenceNotFound',
        `"${id ?? ''}" is not the id of a ${kind}. On Yandex, a name will not do.`,
      );
    }
  };
  const { securityGroups = [] } = sheet.intent.spec;
  check('securityGroups', 'security group', securityGroups);
  if (securityGroups.length > MOST_GROUPS)
    sheet.unsupported('securityGroups', `Yandex takes ${MOST_GROUPS} at most.`);
  for (const [position, { field, spec }] of wanted.entries()) {
    check(field, 'subnet', [spec.subnet]);
    check(`${field}.yandex.securityGroups`, 'security group', spec.yandex?.securityGroups ?? []);
    if (position >= INDEXES.length)
      sheet.unsupported(field, `Yandex takes ${INDEXES.length} interfaces at most.`);
  }
}

function groupDifference(
  sheet: Worksheet,
  nic: Nic,
  entry?: Entry,
): (Difference & { ids: string[] }) | undefined {
  const groups = groupsOf(sheet, entry);
  const [from, to] = [groupsText(nic.securityGroupIds), groupsText(groups?.ids)];
  return groups && from !== to && sheet.isCompared(groups.field) ? { ...groups, from, to } : undefined;
}

function compareGroups(sheet: Comparing, nic: Nic, entry?: Entry): void {
  const groups = groupDifference(sheet, nic, entry);
  if (!groups) return;
  const { ids, ...difference } = groups;
  const step = updateNic.step(
    { index: nic.index, groups: ids },
    { summary: `set the security groups of interface ${nic.index}` },
  );
  sheet.change({ ...difference, impact: 'Live', steps: [step] });
}

function compareNat(sheet: Comparing, entry: Entry, nic: Nic): void {
  const { index } = nic;
  const [present, nat] = [natOf(nic), natFor(sheet, entry)];
  if (nat === present) return;
  const steps = [
    ...(present
      ? [removeNat.step({ index }, { summary: `take the public address off interface ${index}` })]
      : []),
    ...(nat ? [addNat.step({ index, nat }, { summary: `give interface ${index} a public address` })] : []),
  ];
  const text = (of: Nat | undefined) => (of ? of.address || 'any' : 'none');
  const holder = entry.spec.publicIP ? entry.field : (entry.formerField ?? entry.field);
  sheet.change({ field: `${holder}.publicIP`, from: text(present), to: text(nat), impact: 'Live', steps });
}

function compareNic(sheet: Comparing, entry: Entry, nic: Nic): void {
  const { field, formerField } = entry;
  const placement = placementOf(sheet, entry);
  compareNat(sheet, entry, nic);
  if (isPlaced(nic, placement)) return compareGroups(sheet, nic, entry);

  // Groups belong to a network, so they move in the same call as the subnet.
  const groups = nic.subnetId === placement.subnetId ? undefined : groupDifference(sheet, nic, entry);
  if (!groups) compareGroups(sheet, nic, entry);
  const steps = [
    updateNic.step(
      { index: nic.index, placement, groups: groups?.ids },
      whenStopped(`change interface ${nic.index}`),
    ),
  ];
  const from = placeText(placeOf(nic));
  const differences: Difference[] = [
    hasAddresses(nic, placement) && formerField === undefined
      ? {
          field: `${field}.yandex.enableIpv6`,
          from: String(!placement.hasIpv6),
          to: String(placement.hasIpv6),
        }
      : { field, from, to: placeText(placement) },
    ...(formerField === undefined ? [] : [{ field: formerField, from }]),
    ...(groups ? [{ field: groups.field, from: groups.from, to: groups.to }] : []),
  ];
  for (const difference of differences) sheet.change({ ...difference, impact: 'Restart', steps });
}

function attaching(sheet: Comparing, entry: Entry, index: string): Step[] {
  const placement = placementOf(sheet, entry);
  const args = { index, placement, groups: groupsOf(sheet, entry)?.ids ?? [], nat: natFor(sheet, entry) };
  return [
    attachNic.step(args, whenStopped(`attach an interface in the subnet ${placement.subnetId}`)),
    ...(placement.hasIpv6
      ? [updateNic.step({ index, placement }, whenStopped(`give interface ${index} IPv6`))]
      : []),
  ];
}

const freeIndexes = (taken: (Nic | undefined)[]) =>
  INDEXES.filter((index) => !taken.some((nic) => nic?.index === index));

export function compareNetwork(sheet: Comparing, matching: Matching): void {
  const { wanted, former, others } = matching;
  const free = freeIndexes(sheet.survey.vm.nics);
  checkIds(sheet, matching);
  for (const entry of wanted) {
    const { field, nic, spec } = entry;
    if (nic) compareNic(sheet, entry, nic);
    else
      sheet.change({
        field,
        to: placeText(addressesOf(spec)),
        impact: 'Restart',
        steps: attaching(sheet, entry, free.shift() ?? ''),
      });
  }
  for (const { field, nic } of former) {
    if (wanted.length + others.length === 0)
      sheet.unsupported(field, 'a VM on Yandex cannot do without an interface. Keep one.');
    const step = detachNic.step(
      { index: nic.index, mac: nic.macAddress },
      whenStopped(`detach interface ${nic.index}`),
    );
    sheet.change({ field, from: placeText(placeOf(nic)), impact: 'Restart', steps: [step] });
  }
  for (const nic of wanted.length === 0 ? others : []) compareGroups(sheet, nic);
}

/** The spec's interfaces, and those that others gave the predecessor. Each keeps its index. */
export function nicsOfNewVm(sheet: Worksheet, zone: string): object[] {
  const { vm } = sheet.survey;
  const matching = matchNics(sheet.survey);
  const { wanted, others } = matching;
  const free = freeIndexes([...wanted.map(({ nic }) => nic), ...others]);
  checkIds(sheet, matching);

  // Nothing tells a reserved address from a dynamic one, but that a stopped VM still has it.
  const handedOn = (nat: Nat | undefined) =>
    nat && { ...nat, address: vm?.power === 'Stopped' && vm.zone === zone ? nat.address : undefined };
  const specs = [
    ...wanted.map((entry) => {
      const { nic, spec } = entry;
      const nat = natFor(sheet, entry);
      return {
        index: nic?.index ?? free.shift(),
        ...addressSpecs(placementOf(sheet, entry), spec.publicIP?.address ? nat : handedOn(nat), nic),
        securityGroupIds: groupsOf(sheet, entry)?.ids ?? nic?.securityGroupIds,
      };
    }),
    ...others.map((nic) => ({
      index: nic.index,
      ...addressSpecs(placeOf(nic), handedOn(natOf(nic)), nic),
      securityGroupIds:
        (wanted.length === 0 ? groupsOf(sheet, undefined)?.ids : undefined) ?? nic.securityGroupIds,
    })),
  ];

  if (specs.length === 0) sheet.unsupported('networkInterfaces', "a new VM needs one, with a subnet's id.");
  const stranded =
    vm?.zone !== zone && specs.find(({ subnetId }) => vm?.nics.some((nic) => nic.subnetId === subnetId));
  if (stranded) {
    sheet.unsupported(
      'zone',
      `the subnet ${stranded.subnetId} is in ${vm?.zone ?? ''}. Give its interface a subnet in ${zone} in spec.networkInterfaces.`,
    );
  }
  return specs.sort((a, b) => Number(a.index) - Number(b.index));
}
