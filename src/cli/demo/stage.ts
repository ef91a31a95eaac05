/** Plays the demo's scenes on a sandbox, and checks each against the cloud itself. */
import { execFile } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { InstanceStatus } from '../../api/instance-status.ts';
import type { ComputeInstance } from '../../api/kinds.ts';
import { computeInstances } from '../../controller/cluster.ts';
import { Informer } from '../../kube/informer.ts';
import { readyIn } from '../../plan/conditions.ts';
import { sleep, systemClock } from '../../runtime/clock.ts';
import { createLogger } from '../../runtime/log.ts';
import type { SimulatedVm } from '../../sandbox/clouds.ts';
import { exampleFile, PACKAGE_ROOT } from '../package-files.ts';
import { stepIn } from '../progress.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { shellLine } from '../shell.ts';
import type { Screen } from './screen.ts';
import { EDITED_MANIFEST, type Scene, type SetScene, VM_NAME } from './story.ts';

const SCENE_WITHIN_MS = 60_000;
const LOOK_EVERY_MS = 20;
const PLAN_HAS_CHANGES = 1;
const DATA = 'the orders of this year';

export class Stage {
  readonly #sandbox: Sandbox;
  readonly #screen: Screen;
  readonly #dir: string;
  readonly #instances: Informer<ComputeInstance>;
  /** The statuses that have not been shown yet. Undefined: the object is gone. */
  readonly #unseen: { status: InstanceStatus | undefined; at: number }[] = [];
  #status: InstanceStatus = {};
  #memberIds: string[] = [];
  #vm: Partial<SimulatedVm> = {};

  constructor(sandbox: Sandbox, screen: Screen, dir: string) {
    this.#sandbox = sandbox;
    this.#screen = screen;
    this.#dir = dir;
    const { client } = sandbox;
    const log = createLogger('silent');
    this.#instances = new Informer({ client, resource: computeInstances, clock: systemClock, log });
    this.#instances.onChange((current, previous) => {
      if ((current ?? previous)?.metadata.name !== VM_NAME) return;
      const isNews = !current || (current.status && !isDeepStrictEqual(current.status, previous?.status));
      if (isNews) this.#unseen.push({ status: current?.status, at: Date.now() });
    });
  }

  async perform(scenes: (Scene | SetScene)[]): Promise<void> {
    const over = new AbortController();
    const watching = this.#instances.run(over.signal);
    try {
      for (const [index, scene] of scenes.entries()) {
        this.#screen.heading(`${index + 1}/${scenes.length}  ${scene.title}`);
        await ('commands' in scene ? this.#playSet(scene) : this.#play(scene));
      }
    } finally {
      over.abort();
      await watching;
    }
  }

  async #playSet({ title, commands, images }: SetScene): Promise<void> {
    for (const command of commands) await this.#run(command);
    const members = this.#sandbox.clouds.openstack.vms().filter(({ id }) => id !== this.#status.id);
    this.#memberIds = members.map(({ id }) => id);
    const actual = members.map(({ image }) => image);
    if (!isDeepStrictEqual(actual, images))
      throw new Error(`After "${title}" the set's VMs have ${actual.join(', ')}.`);
  }

  async #play(scene: Scene): Promise<void> {
    const forecast = scene.planned && (await this.#plan(scene.planned));
    const startedAt = Date.now();
    if (scene.vm === 'gone') {
      this.#screen.note(`# In the guest of ${VM_NAME}: echo '${DATA}' > orders.txt`);
      this.#sandbox.clouds.openstack.simulator.contents.write(this.#status.id ?? '', DATA);
    }
    if (scene.act === 'shutDown') {
      this.#screen.note(`# In the guest of ${VM_NAME}: sudo poweroff`);
      this.#sandbox.clouds.openstack.shutDown(this.#status.id ?? '');
    } else {
      await this.#run(scene.act);
    }
    // A restore shows its own progress, and ends when the VM is at rest.
    if (scene.act[1] !== 'restore') await this.#follow(scene, startedAt);
    this.#checkCloud(scene);
    this.#checkData(scene);
    if (forecast !== undefined && !forecast.includes(`"${this.#status.plan?.id ?? ''}"`))
      throw new Error(`"${scene.title}" ended with another plan than the one that was shown.`);
    await this.#run(['kubectl', 'get', scene.vm === 'gone' ? 'cisnap' : 'ci']);
  }

  async #plan(edit: (example: string) => string): Promise<string> {
    this.#screen.note('# In a pull request, before anything is applied:');
    await writeFile(join(this.#dir, EDITED_MANIFEST), edit(await readFile(exampleFile('openstack'), 'utf8')));
    return this.#run(
      ['drover', 'plan', '-f', EDITED_MANIFEST, '--allow-loopback-endpoints'],
      PLAN_HAS_CHANGES,
    );
  }

  /** Shows each step as the operator reports it, until it has come to rest. */
  async #follow({ title, reason = 'UpToDate', vm }: Scene, startedAt: number): Promise<void> {
    const { signal } = this.#sandbox;
    let shown = '';
    while (Date.now() < startedAt + SCENE_WITHIN_MS) {
      signal.throwIfAborted();
      const news = this.#unseen.shift();
      if (!news) {
        await sleep(systemClock, LOOK_EVERY_MS, signal);
        continue;
      }
      const { status, at } = news;
      if (!status) {
        if (vm !== 'gone') throw new Error(`"${title}" ended with the object gone.`);
        this.#screen.progress(at - startedAt, 'Deleted', 'The VM and the object are gone.', 'green');
        return;
      }

      this.#status = status;
      const ready = readyIn(status.conditions);
      // A late detail of the last scene's VM, such as a time stamp, is not this scene's end.
      if (!ready || (ready.status === 'True' && shown === '')) continue;
      const isWorking = status.conditions?.some(({ type }) => type === 'Reconciling') ?? false;
      const colour = isWorking ? 'blue' : ready.status === 'True' ? 'green' : 'yellow';
      const message = isWorking ? stepIn(ready.message) : ready.message;
      if (message !== shown) this.#screen.progress(at - startedAt, status.phase ?? '', message, colour);
      shown = message;
      if (isWorking) continue;
      if (ready.reason === reason && vm !== 'gone') return;
      throw new Error(`"${title}" ended as ${ready.reason}: ${ready.message}`);
    }
    throw new Error(`"${title}" did not end within ${SCENE_WITHIN_MS / 1000} s.`);
  }

  #checkCloud({ title, vm }: Scene): void {
    const { id, ...rest } = this.#vm;
    this.#vm = vm === 'gone' ? rest : { id: id ?? this.#status.id, ...rest, ...vm };
    const expected = vm === 'gone' ? [] : [this.#vm];
    const actual = this.#sandbox.clouds.openstack.vms().filter((each) => !this.#memberIds.includes(each.id));
    if (isDeepStrictEqual(actual, expected)) return;
    throw new Error(
      `After "${title}" the cloud has ${JSON.stringify(actual)}, not ${JSON.stringify(expected)}.`,
    );
  }

  #checkData({ title, hasData }: Scene): void {
    if (hasData === undefined) return;
    const text = this.#sandbox.clouds.openstack.simulator.contents.read(this.#status.id ?? '');
    if ((text === DATA) !== hasData) throw new Error(`After "${title}" the disk holds ${text ?? 'nothing'}.`);
    this.#screen.note(`# In the guest of ${VM_NAME}: cat orders.txt`);
    this.#screen.plain(text ?? 'cat: orders.txt: No such file or directory');
  }

  async #run([program, ...args]: string[], expectedCode = 0): Promise<string> {
    const { controlPlane, signal } = this.#sandbox;
    signal.throwIfAborted();
    const line = shellLine([program ?? '', ...args]);
    this.#screen.command(line);
    // It neither reads the user's preferences nor leaves a cache in their home.
    const own = {
      KUBECONFIG: controlPlane.kubeconfig,
      KUBECACHEDIR: join(this.#dir, 'cache'),
      KUBERC: 'off',
    };
    const [file, words, cwd] =
      program === 'drover'
        ? [process.execPath, [join(PACKAGE_ROOT, 'dist/main.js'), ...args], this.#dir]
        : [controlPlane.kubectl, args, args.includes(EDITED_MANIFEST) ? this.#dir : PACKAGE_ROOT];
    const options = { cwd, env: { ...process.env, ...own }, timeout: SCENE_WITHIN_MS };
    // Not cut short by an interruption: it takes a moment, and must have ended before its folder is removed.
    const output = await new Promise<string>((resolve, reject) => {
      let both = '';
      const child = execFile(file, words, options, (error, stdout, stderr) => {
        if ((error ? error.code : 0) === expectedCode) resolve(both);
        else reject(new Error(`${line} failed: ${stderr.trim() || (error?.message ?? stdout)}`));
      });
      for (const stream of [child.stdout, child.stderr]) stream?.on('data', (text: string) => (both += text));
    });
    this.#screen.plain(output);
    return output;
  }
}
