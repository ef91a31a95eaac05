import { expect } from 'chai';
import { isRootBehindImage } from '../../../src/clouds/openstack/shown-image.ts';

const image = { id: 'shown', name: 'shown', status: 'active' };
const volume = { snapshot_id: null, volume_image_metadata: { image_id: 'another' } };

// The simulator and the lab call every first disk /dev/sda. KVM names it after its bus.
describe('OpenStack: a bootable volume of a server that shows another image', () => {
  for (const [device, properties, isRoot] of [
    ['/dev/vda', {}, true],
    ['/dev/vdb', {}, false],
    ['/dev/sda', {}, false],
    ['/dev/sda', { hw_disk_bus: 'scsi' }, true],
    ['/dev/vda', { hw_disk_bus: 'scsi' }, false],
    ['/dev/vda', { disk_format: 'iso' }, false],
    [null, {}, false],
  ] as const) {
    it(`${isRoot ? 'is' : 'is not'} the root at ${device}, if the image has ${JSON.stringify(properties)}`, () => {
      expect(isRootBehindImage(volume, device, image.id, { ...image, ...properties })).to.equal(isRoot);
    });
  }

  it('is not taken for the root on its device name alone once the image is gone', () => {
    expect(isRootBehindImage(volume, '/dev/vda', image.id, undefined)).to.equal(false);
  });
});
