import type { Routes } from '../../simulator/router.ts';
import type { Reply } from '../../simulator/service.ts';
import { ok, type Call } from '../call.ts';
import { refuse } from '../errors.ts';
import { compareText } from '../formats.ts';
import { nextLink, pageLimit, startAfterMarker, takePage } from '../paging.ts';
import type { Flavor } from './model.ts';
import { linksTo } from './views.ts';

export const flavorRoutes: Routes<Call> = {
  'GET /flavors': (call) => list(call, summary),
  'GET /flavors/detail': (call) => list(call, detail),
  'GET /flavors/:id': (call, id) => ok({ flavor: detail(call, findFlavor(call, id, 404)) }),
  'GET /flavors/:id/os-extra_specs': (call, id) => ok({ extra_specs: findFlavor(call, id, 404).extraSpecs }),
};

/** By id only. */
export function findFlavor({ cloud }: Call, id: string, statusIfMissing: number): Flavor {
  return cloud.compute.flavors.get(id) ?? refuse(statusIfMissing, `Flavor ${id} could not be found.`);
}

function list(call: Call, view: (call: Call, flavor: Flavor) => unknown): Reply {
  const atLeast = (key: string) => Number(call.request.query.get(key));
  const flavors = [...call.cloud.compute.flavors.values()].sort((left, right) =>
    compareText(left.id, right.id),
  );
  const limit = pageLimit(call);
  const start = startAfterMarker(call, flavors, (id) => refuse(400, `marker [${id}] not found`));
  const fits = (flavor: Flavor) => flavor.ramMiB >= atLeast('minRam') && flavor.diskGiB >= atLeast('minDisk');
  const page = takePage(flavors, start, limit, fits);
  return ok({ flavors: page.map((flavor) => view(call, flavor)), ...nextLink(call, 'flavors', page, limit) });
}

function summary(call: Call, { id, name }: Flavor) {
  return { id, name, links: linksTo(call, 'flavors', id), ...(call.version >= 55 && { description: null }) };
}

function detail(call: Call, flavor: Flavor) {
  return {
    ...summary(call, flavor),
    ram: flavor.ramMiB,
    disk: flavor.diskGiB,
    swap: flavor.swapMiB || (call.version >= 75 ? 0 : ''),
    vcpus: flavor.vcpus,
    'OS-FLV-EXT-DATA:ephemeral': flavor.ephemeralGiB,
    'OS-FLV-DISABLED:disabled': false,
    'os-flavor-access:is_public': true,
    rxtx_factor: 1,
    ...(call.version >= 61 && { extra_specs: flavor.extraSpecs }),
  };
}
