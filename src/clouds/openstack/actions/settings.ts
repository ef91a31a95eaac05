/** Changes to a server that its guest does not notice. */
import { unlessGone } from '../../shared/actions.ts';
import { secretsIn, setEdits } from '../../shared/edits.ts';
import { DONE, UNSENT, whenVisible } from '../../shared/progress.ts';
import * as is from '../../shared/schema.ts';
import type { Server } from '../server.ts';
import { path } from '../session/client.ts';
import { serverAction, submit, submitServerAction } from './action.ts';

const propertyName = is.oneOf('name', 'description', 'hostname');
export type Property = is.Static<typeof propertyName>;

export function propertyOf({ raw }: Server, property: Property): string {
  return (property === 'hostname' ? raw['OS-EXT-SRV-ATTR:hostname'] : raw[property]) ?? '';
}

export const setProperty = serverAction('setProperty', is.shape({ property: propertyName, value: is.text }), {
  check: (_api, { property, value }, context) =>
    whenVisible(propertyOf(context.vm, property) === value, context),
  send: (api, { property, value }, call) =>
    submit(api, call, 'compute', 'PUT', path`/servers/${call.vm.id}`, {
      server: { [property]: value || null },
    }),
});

const databaseOrder = new Intl.Collator('en', { sensitivity: 'base' });

/** Nova's database is blind to case, accents and trailing spaces. */
export const isAlike = (a: string, b: string) => databaseOrder.compare(a.trimEnd(), b.trimEnd()) === 0;

/** Key by key, so that what others write meanwhile stays. */
export const setMetadata = serverAction('setMetadata', is.shape({ set: is.textMap, remove: is.texts }), {
  check(_api, { set, remove }, context) {
    const { metadata } = context.vm;
    const isSet = Object.entries(set).every(([key, value]) => metadata[key] === value);
    return whenVisible(isSet && !remove.some((key) => Object.hasOwn(metadata, key)), context);
  },
  async send(api, { set, remove }, call) {
    const { id, metadata } = call.vm;
    const unwanted = remove.filter((key) => Object.hasOwn(metadata, key));
    for (const key of unwanted) {
      await unlessGone(submit(api, call, 'compute', 'DELETE', path`/servers/${id}/metadata/${key}`));
    }
    // Nova deletes `Env` along with `env`, so such keys are written again.
    const lookalikes = Object.entries(metadata).filter(
      ([key]) => !unwanted.includes(key) && unwanted.some((other) => isAlike(key, other)),
    );
    const written = { ...Object.fromEntries(lookalikes), ...set };
    if (Object.keys(written).length === 0) return {};
    const { requestId } = await submit(
      api,
      call,
      'compute',
      'POST',
      path`/servers/${id}/metadata`,
      {
        metadata: written,
      },
      { secrets: secretsIn(Object.fromEntries(lookalikes)) },
    );
    return { requestId };
  },
});

export const hasTag = ({ tags }: Pick<Server, 'tags'>, tag: string) =>
  tags.some((held) => isAlike(held, tag));

/** Nova reads a URL as Latin-1, and gateways take dots and backslashes for parts of the path. */
const fitsInUrl = (tag: string) => /^[ -~]+$/.test(tag) && !/^\.\.?$|\\/.test(tag);

export const setTags = serverAction('setTags', setEdits, {
  check(_api, { add, remove }, context) {
    const { vm } = context;
    return whenVisible(
      add.every((tag) => hasTag(vm, tag)) && !remove.some((tag) => vm.tags.includes(tag)),
      context,
    );
  },
  async send(api, { add, remove }, call) {
    const { vm } = call;
    const kept = vm.tags.filter((tag) => !remove.includes(tag));
    const unwanted = vm.tags.filter((tag) => remove.includes(tag));
    const missing = add.filter((tag) => !hasTag({ tags: kept }, tag));
    // The whole list is the last resort, since it drops a tag that someone has added since our read.
    if (![...unwanted, ...missing].every(fitsInUrl)) {
      return submit(api, call, 'compute', 'PUT', path`/servers/${vm.id}/tags`, {
        tags: [...kept, ...missing],
      });
    }
    for (const tag of unwanted) {
      await unlessGone(submit(api, call, 'compute', 'DELETE', path`/servers/${vm.id}/tags/${tag}`));
    }
    for (const tag of missing) {
      await submit(api, call, 'compute', 'PUT', path`/servers/${vm.id}/tags/${tag}`);
    }
    return {};
  },
});

/** Nova answers only when the guest has taken it. Setting it twice does no harm. */
export const setPassword = serverAction('setPassword', is.nothing, {
  check: (_api, _args, { acceptedForMs }) => (acceptedForMs === undefined ? UNSENT : DONE),
  send: (api, _args, call) =>
    submitServerAction(api, call, { changePassword: { adminPass: call.guest.adminPassword } }),
});
