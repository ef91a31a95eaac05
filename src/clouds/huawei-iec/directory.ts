/** Looks up what a spec refers to. */
import { type Lookup } from '../../plan/lookup.ts';
import { missingImage } from '../shared/images.ts';
import { BaseDirectory, notFound, pick, type Named } from '../shared/names.ts';
import * as is from '../shared/schema.ts';
import type { Iec } from './client.ts';
import {
  COLLECTIONS,
  isId,
  quotaSchema,
  type Image,
  type Quota,
  type Site,
  type Subnet,
  type Vpc,
} from './resources.ts';

/** What an account has few of, and so is read whole. */
export interface Catalog {
  sites: Site[];
  vpcs: Vpc[];
  subnets: Subnet[];
  groups: Named[];
  volumeTypes: Named[];
}

const volumeType = is.shape({ name: is.text, 'id?': is.text });

export class Directory extends BaseDirectory<Iec> {
  catalog(): Promise<Catalog> {
    const { api } = this;
    return this.cache.get('catalog', async () => {
      const [sites, vpcs, subnets, groups, types] = await Promise.all([
        api.list('sites'),
        api.list('vpcs'),
        api.list('subnets'),
        api.list('security_groups'),
        api.get('cloudvolumes/volume-types', is.partial({ volume_types: is.list(volumeType) })),
      ]);
      const volumeTypes = (types.volume_types ?? []).map(({ name, id = name }) => ({ id, name }));
      return { sites, vpcs, subnets, groups, volumeTypes };
    });
  }

  flavorsAt(siteId: string | undefined): Promise<Named[]> {
    return this.cache.get(`flavors ${siteId ?? ''}`, () => this.api.list('flavors', { site_ids: siteId }));
  }

  image(text: string): Promise<Lookup<Image>> {
    return this.cache.get(`image ${text}`, async () => {
      if (isId(text)) {
        return (await this.api.find('images', text, COLLECTIONS.images)) ?? missingImage(text);
      }
      const named = await this.api.list('images', { name: text });
      return pick('image', text, named.length > 0 ? named : await this.api.list('images'));
    });
  }

  async keyPair(name: string): Promise<Lookup<string>> {
    const found = await this.cache.get(`key ${name}`, () => this.api.find('os-keypairs', name, is.nothing));
    return found ? name : notFound('key pair', name);
  }

  async quotas(): Promise<Quota[]> {
    const quotas = is.partial({ resources: is.list(quotaSchema) });
    return (await this.api.get('edgeclouds/quotas', is.partial({ quotas }))).quotas?.resources ?? [];
  }
}
