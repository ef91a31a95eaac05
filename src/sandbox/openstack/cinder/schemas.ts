import { dictionary, flag, integer, nullable, object, oneOf, text, uuid, wrapped } from '../schema.ts';

const metadata = dictionary('^[a-zA-Z0-9-_:. /]{1,255}$', text({ max: 255 }));
const labels = { name: nullable(text({ max: 255 })), description: nullable(text({ max: 255 })) };

export const newVolume = object(
  {
    volume: object(
      {},
      {
        ...labels,
        size: nullable(integer(1)),
        volume_type: nullable(text()),
        metadata: nullable(metadata),
        snapshot_id: nullable(uuid),
        source_volid: nullable(uuid),
        imageRef: nullable(text()),
        image_id: nullable(text()),
        availability_zone: nullable(text()),
        multiattach: nullable(flag),
      },
      { open: true },
    ),
  },
  { 'OS-SCH-HNT:scheduler_hints': nullable(object({}, {}, { open: true })) },
);
export const volumeChanges = wrapped('volume', object({}, { ...labels, metadata }));
export const wholeMetadata = wrapped('metadata', metadata);
export const metadataItem = wrapped('meta', metadata);
export const extend = wrapped('os-extend', object({ new_size: integer(1) }, {}));
export const readOnlyFlag = wrapped('os-update_readonly_flag', object({ readonly: flag }, {}));
export const bootableFlag = wrapped('os-set_bootable', object({ bootable: flag }, {}));
export const retype = wrapped(
  'os-retype',
  object({ new_type: text() }, { migration_policy: oneOf('on-demand', 'never', null) }),
);
export const newSnapshot = wrapped(
  'snapshot',
  object({ volume_id: text() }, { ...labels, force: flag, metadata: nullable(metadata) }),
);
