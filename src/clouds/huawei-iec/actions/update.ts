import type { StepContext } from '../../../plan/cloud.ts';
import { type OnVm } from '../../shared/actions.ts';
import { whenVisible } from '../../shared/progress.ts';
import * as is from '../../shared/schema.ts';
import { markerText, withMarker } from '../marker.ts';
import type { IecVm } from '../server.ts';
import { vmAction } from './action.ts';

/** What is left out stays as the VM has it. */
const updateArgs = is.partial({
  name: is.text,
  description: is.text,
  /** This operation has written the boot disk, or used an approval. */
  stamps: is.flag,
});

function wantedOf(
  { name, description, stamps }: is.Static<typeof updateArgs>,
  { vm, owner, operationId }: OnVm<StepContext<IecVm>>,
) {
  return { name, text: description ?? vm.text, marker: markerText(owner, stamps ? operationId : vm.builtBy) };
}

/** Every update writes the marker, so that no new name can take the only one away. */
export const update = vmAction('update', updateArgs, {
  progress(args, context) {
    const { vm } = context;
    const { name = vm.raw.name, text, marker } = wantedOf(args, context);
    return whenVisible(vm.raw.name === name && vm.text === text && vm.marker === marker, context);
  },

  request(args, call) {
    const { name, text, marker } = wantedOf(args, call);
    const server = { name, description: withMarker(text, marker) };
    return { method: 'PUT', path: `cloudservers/${call.vm.id}`, body: { server } };
  },
});
