import ipaddr from 'ipaddr.js';
import type { InstanceStatus } from '../api/instance-status.ts';
import type { Operation } from '../api/operation.ts';
import type { ProbeStatus, ReadinessProbe } from '../api/probe.ts';
import { sentence, upToDate, type Verdict, working } from './verdict.ts';

/** Whether a VM's guest serves, as far as its status tells. */

/** A stop is no disruption, but Services have to know of it too. */
export const takesGuestDown = ({ goal, disrupts, steps }: Operation) =>
  disrupts === true || goal === 'Delete' || steps.some(({ leadsTo }) => (leadsTo ?? 'Running') !== 'Running');

export const isGuestUp = ({ powerState, operation }: InstanceStatus) =>
  powerState === 'Running' && !(operation && takesGuestDown(operation));

export const failsProbe = ({ probe }: InstanceStatus) => probe !== undefined && probe.result !== 'Passing';

/** Nothing for any other text, which would be looked up as a name. */
export const familyOf = (address: string) =>
  ipaddr.IPv4.isValidFourPartDecimal(address) ? 'IPv4' : ipaddr.IPv6.isValid(address) ? 'IPv6' : undefined;

/** Only what the cloud reports for this VM, on its primary interface first. */
export function addressesOf(
  { networkInterfaces = [], address }: InstanceStatus,
  kind: ReadinessProbe['address'] = 'Private',
): string[] {
  const isPrimary = ({ ipv4, ipv6, publicIP }: (typeof networkInterfaces)[number]) =>
    Number([ipv4, ipv6, publicIP].includes(address));
  return networkInterfaces
    .toSorted((a, b) => isPrimary(b) - isPrimary(a))
    .flatMap(({ ipv4, ipv6, publicIP }) => (kind === 'Public' ? [publicIP] : [ipv4, ipv6]))
    .flatMap((each) => (each !== undefined && familyOf(each) ? each : []));
}

/** Any other cause for which the object is not Ready comes first. */
export function withProbe(verdict: Verdict, status: InstanceStatus): Verdict {
  if (verdict.reason !== 'UpToDate' && verdict.reason !== 'ProbeFailing') return verdict;
  const { lookAgain } = verdict;
  if (!failsProbe(status))
    return verdict.reason === 'UpToDate'
      ? verdict
      : { ...upToDate(status, status.powerState ?? 'Running'), lookAgain };
  const cause = status.probe?.message;
  const state =
    cause === undefined
      ? 'has not passed its readinessProbe yet.'
      : `fails its readinessProbe: ${sentence(cause)}`;
  return working('ProbeFailing', `The VM is running and equals the spec, but ${state}`, lookAgain);
}

export interface ProbeRun {
  status: ProbeStatus;
  /** How many in a row have passed, or as a negative number, have failed. */
  streak: number;
}

/** `failure` is why the last probe failed, if it did. */
export function afterProbe(
  { status, streak }: ProbeRun,
  { successThreshold = 1, failureThreshold = 3 }: ReadinessProbe,
  failure: string | undefined,
): ProbeRun {
  const next = failure === undefined ? Math.max(streak, 0) + 1 : Math.min(streak, 0) - 1;
  const result = next >= successThreshold ? 'Passing' : -next >= failureThreshold ? 'Failing' : status.result;
  return { streak: next, status: result === status.result ? status : { result, message: failure } };
}
