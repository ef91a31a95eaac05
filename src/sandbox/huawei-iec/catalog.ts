/** What can only be read. */
import type { Routes } from '../simulator/router.ts';
import { ok, pageOf, passes, type Call } from './call.ts';
import { existing } from './errors.ts';
import { FLAVORS, GROUPS, KEY_PAIRS, SITES, SUBNETS, VOLUME_TYPES, VPCS } from './seed.ts';
import { volumeView } from './views.ts';

function listOf(call: Call, key: string, items: { id: string; name: string }[], countKey = 'count') {
  const matching = items.filter(({ id, name }) => passes(call, 'id', id) && passes(call, 'name', name));
  return ok({ [countKey]: matching.length, [key]: pageOf(call, matching) });
}

export const catalogRoutes: Routes<Call> = {
  'GET /sites': (call) => listOf(call, 'sites', Object.values(SITES)),
  'GET /vpcs': (call) => listOf(call, 'vpcs', Object.values(VPCS)),
  'GET /subnets': (call) => listOf(call, 'subnets', Object.values(SUBNETS)),
  'GET /security-groups': (call) => listOf(call, 'security_groups', Object.values(GROUPS)),
  'GET /images': (call) => listOf(call, 'images', [...call.cloud.images.values()], 'total'),
  'GET /images/:id': ({ cloud }, id) => ok(existing(cloud.images.get(id), `image ${id}`, 404)),

  'GET /cloudservers/flavors'(call) {
    const sold = FLAVORS.filter(({ siteIds }) => siteIds.some((id) => passes(call, 'site_ids', id)));
    return listOf(
      call,
      'flavors',
      sold.map(({ siteIds, ...flavor }) => flavor),
    );
  },

  'GET /os-keypairs/:name': (_call, name) =>
    ok({
      name: existing(
        KEY_PAIRS.find((each) => each === name),
        `key pair ${name}`,
        404,
      ),
    }),

  'GET /cloudvolumes/volume-types': () => ok({ volume_types: VOLUME_TYPES.map((name) => ({ name })) }),

  'GET /cloudvolumes/:id'({ cloud }, id) {
    const volume = cloud.living.flatMap(({ volumes }) => volumes).find((each) => each.id === id);
    return ok({ volume: volumeView(existing(volume, `volume ${id}`, 404)) });
  },

  'GET /edgeclouds/quotas'({ cloud: { settings, living, edgeClouds } }) {
    const resources = [
      { type: 'instances', quota: settings.quotas.instances, used: living.length },
      { type: 'edgeclouds', quota: settings.quotas.edgeclouds, used: edgeClouds.size },
    ];
    return ok({ quotas: { resources } });
  },
};
