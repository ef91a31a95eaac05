import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { EnvHttpProxyAgent, interceptors, request } from 'undici';
import { messageOf } from '../../kube/errors.ts';
import { runChild } from './child.ts';

/** An archive of etcd, kube-apiserver and kubectl, as the controller-tools project publishes them. */
export interface EnvtestRelease {
  url: string;
  sha512: string;
}

const VERSION = 'v1.34.1';

const SHA512_BY_PLATFORM: Record<string, string> = {
  'darwin-amd64':
    'd9e0464dc1708c36ab41147b5e364c8b8e201eafc14c299dcbe58ebeaa82c651b8e834647167a951ded8c6d08c616aadbae1673a54743f9c8fa15a278c78c0c0',
  'darwin-arm64':
    '43d7c10b74100d20044df7c73be03e26f8243a9cb7c1d3035e581ee7bb0c7ffcaf759b9e182186b5bb2f47d1608835414ca443181a02d9ecb6c9cf04b43e3809',
  'linux-amd64':
    'c5e7c237ae18a8c65d0df1214b864ecd19aa9ff4f1383dbd477c202546d778c0f74efe15750ec38f57d8de26ba17cd62f404446cdd3c975399a5d4589de35cdd',
  'linux-arm64':
    'bf13d2456183e66d084e28e1c9eed6a408fb77a06d8d1fd0461a7d9bc0c90b63d29ea67870b28f80d1f992acb026007d6f43987753c859c81d6a78bc1ca2c903',
};

export function envtestRelease(os: string = process.platform, arch: string = process.arch): EnvtestRelease {
  const platform = `${os}-${arch === 'x64' ? 'amd64' : arch}`;
  const sha512 = SHA512_BY_PLATFORM[platform];
  if (!sha512) {
    throw new Error(
      `There is no kube-apiserver download for ${platform}. ` +
        'Set KUBEBUILDER_ASSETS to a folder that holds etcd, kube-apiserver and kubectl.',
    );
  }
  const releases = 'https://github.com/kubernetes-sigs/controller-tools/releases/download';
  return { url: `${releases}/envtest-${VERSION}/envtest-${VERSION}-${platform}.tar.gz`, sha512 };
}

/** Puts the release's programs in `prefix`/bin. Nothing is unpacked before its checksum has matched. */
export async function installEnvtest(
  { url, sha512 }: EnvtestRelease,
  {
    prefix,
    scratch,
    env,
    signal,
  }: { prefix: string; scratch: string; env: NodeJS.ProcessEnv; signal?: AbortSignal },
): Promise<void> {
  const archive = join(scratch, 'envtest.tar.gz');
  const actual = await download(url, archive, env, signal);
  if (actual !== sha512) throw new Error(`${url} has the SHA-512 ${actual}, but ${sha512} was expected.`);

  const bin = join(prefix, 'bin');
  await mkdir(bin, { recursive: true });
  // The programs are in controller-tools/envtest/.
  await runChild('tar', ['-xzf', archive, '-C', bin, '--strip-components=2'], {
    logFile: join(scratch, 'tar.log'),
    signal,
  });
}

/** Returns the SHA-512 of what it saved. */
async function download(
  url: string,
  file: string,
  env: NodeJS.ProcessEnv,
  signal?: AbortSignal,
): Promise<string> {
  const agent = new EnvHttpProxyAgent({
    httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? '',
    httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? '',
    noProxy: env.no_proxy ?? env.NO_PROXY ?? '',
    headersTimeout: 60_000,
    bodyTimeout: 60_000,
  });
  try {
    const dispatcher = agent.compose(interceptors.redirect({ maxRedirections: 5 }));
    const { statusCode, body } = await request(url, { dispatcher, signal });
    if (statusCode !== 200) {
      await body.dump();
      throw new Error(`HTTP ${statusCode}`);
    }
    const hash = createHash('sha512');
    await pipeline(
      body,
      async function* (chunks: AsyncIterable<Buffer>) {
        for await (const chunk of chunks) {
          hash.update(chunk);
          yield chunk;
        }
      },
      createWriteStream(file),
    );
    return hash.digest('hex');
  } catch (cause) {
    signal?.throwIfAborted();
    throw new Error(
      `Cannot download ${url}: ${messageOf(cause)}. ` +
        'Install micromamba, or set KUBEBUILDER_ASSETS to a folder that holds etcd, kube-apiserver and kubectl.',
      { cause },
    );
  } finally {
    await agent.destroy();
  }
}
