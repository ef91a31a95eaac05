/** Changes to a server that its guest does not notice. */
import { DONE, TODO, unlessGone, whenVisible } from '../../shared/actions.ts';
import type { Server } from '../server.ts';
import { path } from '../session/client.ts';
import { serverAction, submit, submitServerAction } from './action.ts';

export type Property = 'name' | 'description' | 'hostname';

export function propertyOf({ raw }: Server, property: Property): string {
  return (property === 'hostname' ? raw['OS-EXT-SRV-ATTR:hostname'] : raw[property]) ?? '';
}

export const setProperty = serverAction<{ property: Property; value: string }>('setProperty', {
  check: (_api, { property, value }, context) =>
    whenVisible(propertyOf(context.vm, property) === value, context),
  send: (api, { property, value }, call) =>
    submit(api, call, 'compute', 'PUT', path`/servers/${call.vm.id}`, {
      server: { [property]: value || null },
    }),
});

/** Key by key, so that what others write meanwhile stays. */
export const setMetadata = serverAction<{ set: Record<string, string>; remove: string[] }>('setMetadata', {
  check(_api, { set, remove }, context) {
    const { metadata } = context.vm;
    const isSet = Object.entries(set).every(([key, value]) => metadata[key] === value);
    return whenVisible(isSet && !remove.some((key) => Object.hasOwn(metadata, key)), context);
  },
  async send(api, { set, remove }, call) {
    const { id, metadata } = call.vm;
    for (const key of remove.filter((each) => Object.hasOwn(metadata, each))) {
      await unlessGone(submit(api, call, 'compute', 'DELETE', path`/servers/${id}/metadata/${key}`));
    }
    if (Object.keys(set).length === 0) return {};
    const { requestId } = await submit(api, call, 'compute', 'POST', path`/servers/${id}/metadata`, {
      metadata: set,
    });
    return { requestId };
  },
});

/** Nova's database may take tags that differ only in case for the same. */
export const hasTag = ({ tags }: Pick<Server, 'tags'>, tag: string) =>
  tags.some((held) => held.toLowerCase() === tag.toLowerCase());

export const setTags = serverAction<{ add: string[]; remove: string[] }>('setTags', {
  check(_api, { add, remove }, context) {
    const { vm } = context;
    return whenVisible(
      add.every((tag) => hasTag(vm, tag)) && !remove.some((tag) => hasTag(vm, tag)),
      context,
    );
  },
  async send(api, { add, remove }, call) {
    const { vm } = call;
    for (const tag of remove.filter((each) => hasTag(vm, each))) {
      await unlessGone(submit(api, call, 'compute', 'DELETE', path`/servers/${vm.id}/tags/${tag}`));
    }
    for (const tag of add.filter((each) => !hasTag(vm, each))) {
      await submit(api, call, 'compute', 'PUT', path`/servers/${vm.id}/tags/${tag}`);
    }
    return {};
  },
});

/** Nova answers only when the guest has taken it. Setting it twice does no harm. */
export const setPassword = serverAction<object>('setPassword', {
  check: (_api, _args, { acceptedForMs }) => (acceptedForMs === undefined ? TODO : DONE),
  send: (api, _args, call) =>
    submitServerAction(api, call, { changePassword: { adminPass: call.guest.adminPassword } }),
});
