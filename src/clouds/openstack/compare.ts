/** Reads what a comparison needs, and goes through the fields. */
import type { Comparison, Intent } from '../../plan/cloud.ts';
import { Miss } from '../shared/names.ts';
import { readActionLog } from './actions/outcome.ts';
import { rebootSteps } from './actions/power.ts';
import { factsOf } from './facts.ts';
import { compareBootContent, imagePin, presentImageId } from './plan/boot.ts';
import { compareBootVolume, compareDataDisks } from './plan/disks.ts';
import { checkLimits } from './plan/limits.ts';
import { checkShelving, compareFlavor, comparePlacement, compareUnconfirmedResize } from './plan/machine.ts';
import { compareNetwork } from './plan/network.ts';
import { matchNics } from './plan/nics.ts';
import { quotaObstacles } from './plan/quota.ts';
import { replacement, successorSpec } from './plan/replace.ts';
import {
  compareMarker,
  compareMetadata,
  comparePassword,
  compareProperties,
  compareTags,
} from './plan/settings.ts';
import { Worksheet, type Comparing } from './plan/worksheet.ts';
import { resolve, zoneOf, type Sources } from './resolve.ts';
import type { Server } from './server.ts';
import { readHoldings, readSurvey, type Holdings } from './survey.ts';

async function worksheetFor(
  sources: Sources,
  holdings: Holdings,
  server: Server,
  zone: string | undefined,
): Promise<Comparing> {
  const image = imagePin(holdings);
  const intent = {
    ...holdings.intent,
    pins: { ...holdings.intent.pins, ...(image !== undefined && { image }) },
  };
  const survey = await readSurvey(sources, { ...holdings, intent }, await resolve(sources, intent), zone);
  return new Worksheet({ ...survey, server });
}

/** `freshSources` share no cache with earlier lookups. A VM is not deleted on the word of one. */
export async function compare(
  sources: Sources,
  freshSources: () => Sources,
  intent: Intent,
  server: Server,
): Promise<Comparison> {
  const holdings = await readHoldings(sources, intent, server, false);
  const imageId = presentImageId(holdings);
  const needsLog = intent.wantsReboot || server.activity.kind === 'awaiting';
  const [sheet, image, [lastAction]] = await Promise.all([
    worksheetFor(sources, holdings, server, server.zone),
    imageId === undefined ? undefined : presentImage(sources, imageId),
    needsLog ? readActionLog(sources.api, server.id) : [],
  ]);
  const matching = matchNics(sheet.survey);

  // In the order in which to make them: a rebuild may need the larger flavor or volume.
  checkLimits(sheet);
  compareMarker(sheet);
  compareProperties(sheet);
  compareMetadata(sheet);
  compareTags(sheet);
  compareNetwork(sheet, matching);
  compareBootVolume(sheet);
  compareDataDisks(sheet);
  compareFlavor(sheet);
  compareBootContent(sheet, image);
  comparePassword(sheet);
  comparePlacement(sheet);
  if (server.activity.kind === 'awaiting') compareUnconfirmedResize(sheet, lastAction?.action);
  if (server.power !== 'Shelved') checkShelving(sheet, sheet.survey.flavor['OS-FLV-EXT-DATA:ephemeral']);

  if (sheet.replacing.length > 0) await planReplacement(freshSources(), sheet);
  else sheet.obstacles.push(...(await quotaObstacles(sources, sheet.demands)));

  const { changes, obstacles, pins } = sheet;
  const reboot = intent.wantsReboot ? rebootSteps(server, lastAction?.request_id) : [];
  return { facts: factsOf(sheet.survey, matching, image), changes, obstacles, pins, reboot };
}

async function presentImage({ directory }: Sources, id: string) {
  const message = `the VM's image ${id} has been deleted, and a rebuild needs one. Name another.`;
  return (await directory.imageById(id)) ?? new Miss('ReferenceNotFound', message);
}

async function planReplacement(sources: Sources, present: Comparing): Promise<void> {
  const { server } = present.survey;
  const spec = successorSpec(present);
  const holdings = await readHoldings(sources, { ...present.intent, spec }, server, true);
  const successor = await worksheetFor(
    sources,
    holdings,
    server,
    zoneOf(spec.zone ?? spec.openstack?.zoneHint),
  );
  const { obstacles, ...plan } = replacement(successor);
  const overQuota = await quotaObstacles(sources, successor.demands);
  present.replaceBy({ ...plan, obstacles: [...obstacles, ...successor.obstacles, ...overQuota] });
}
