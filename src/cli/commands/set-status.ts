import type { ComputeInstanceSet } from '../../api/kinds.ts';
import { computeInstances, instanceSets } from '../../controller/cluster.ts';
import { KubeClient } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { canonical } from '../../plan/digest.ts';
import { placeOf } from '../../plan/sets/members.ts';
import { watchOptions } from '../fleet.ts';
import { rowOfMember, showSet, summaryOfSet } from '../output/sets.ts';
import { out, type Span } from '../output/terminal.ts';
import { stopSignal } from '../signals.ts';

/** `drover status` of one set: its members, and with `--watch` each step of a roll. */

export async function setStatus(
  client: KubeClient,
  first: ComputeInstanceSet,
  isWatching: boolean,
): Promise<void> {
  const { namespace } = first.metadata;
  const objects = await client.list(computeInstances, { namespace });
  const widths: number[] = [];
  showSet(out, first, objects, widths);
  if (!isWatching) return;

  let set = first;
  const shown = new Map(objects.map((each) => [each.metadata.name, canonical(rowOfMember(set, each))]));
  shown.set('', canonical(summaryOfSet(set)));
  const isNews = (name: string, look: Span[]) =>
    shown.get(name) !== canonical(look) && shown.set(name, canonical(look));

  const options = { ...watchOptions(client), namespace };
  const sets = new Informer({ ...options, resource: instanceSets });
  const members = new Informer({ ...options, resource: computeInstances });
  sets.onChange((current) => {
    if (current?.metadata.name !== set.metadata.name) return;
    set = current;
    if (isNews('', summaryOfSet(set))) out.line(...summaryOfSet(set));
  });
  members.onChange((current, previous) => {
    const member = current ?? previous;
    if (!member || placeOf(member.metadata.name)?.set !== set.metadata.name) return;
    const row = rowOfMember(set, member, !current);
    if (isNews(member.metadata.name, row)) out.table([row], '', widths);
  });
  const stop = stopSignal();
  await Promise.all([sets.run(stop), members.run(stop)]);
}
