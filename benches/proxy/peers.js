// The programs that the proxy is measured with and against, each started on loopback.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { certificate } from '../../tests/support/origin.js';
import { ROOT, launch, scratch, start, until } from '../../tests/support/webwitness.js';
import { freePort } from '../support/common.js';

export const GIGABYTE = 1e9;
const IS_ROOT = process.getuid() === 0;
const UNTIMED = { timeout: 0 };
const tls = certificate();
const running = new Set();
process.on('exit', () => running.forEach(({ child }) => child.kill()));

/** nginx, with the same files at `http1` and at `http2`. What is PUT lands in `uploads`. */
export async function nginx() {
  const [home, http1, http2] = [scratch(), await freePort(), await freePort()];
  const put = (name, content) => writeFileSync(join(home, name), content);
  mkdirSync(join(home, 'uploads'));
  put('key.pem', tls.key);
  put('cert.pem', tls.cert);
  const items = JSON.stringify(Array.from({ length: 18 }, (_, id) => ({ id, name: `Product number ${id}`, price: 10 + id })));
  put('small.json', items.padEnd(1024));
  put('large.bin', '');
  truncateSync(join(home, 'large.bin'), GIGABYTE);
  put(
    'nginx.conf',
    `${IS_ROOT ? `user ${userInfo().username};` : ''}
    daemon off; pid nginx.pid; error_log stderr; events {}
    http {
      access_log off; keepalive_requests 10000000; client_max_body_size 0; types { application/json json; }
      ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((use) => `${use}_temp_path ${use};`).join(' ')}
      server {
        listen 127.0.0.1:${http1} ssl; listen 127.0.0.1:${http2} ssl http2;
        ssl_certificate cert.pem; ssl_certificate_key key.pem; root .; default_type application/octet-stream;
        location /uploads/ { dav_methods PUT; }
        location = /unique.json { return 200 '{"id":"$request_id","items":${items}}'; }
      }
    }`,
  );
  const server = await serving(launch(nginxPath(), ['-p', `${home}/`, '-c', 'nginx.conf'], UNTIMED), http2);
  const [large, uploads] = [join(home, 'large.bin'), join(home, 'uploads')];
  return { ...server, large, uploads, http1: `https://127.0.0.1:${http1}`, http2: `https://127.0.0.1:${http2}` };
}

/** Each way to the origin. `flags` send curl along it. */
export const routes = {
  direct: async () => ({ flags: ['--cacert', tls.caFile], stop: async () => {} }),

  async webwitness() {
    const port = await freePort();
    const started = start(
      [
        'proxy',
        '--json',
        '--loopback-only',
        '--listen',
        `${port}`,
        '--upstream-ca',
        tls.caFile,
        '--production',
        'shop.test',
        '--allow',
        'PUT(localhost/uploads/*)',
      ],
      UNTIMED,
    );
    const server = await serving(started, port);
    const { ca, dir } = JSON.parse(await until(() => started.stdout));
    return { ...server, flags: through(port, ca), log: join(dir, 'network.jsonl') };
  },

  async mitmdump() {
    const [home, port] = [scratch(), await freePort()];
    const server = await serving(
      launch(
        mitmdumpPath(),
        [
          '--quiet',
          '--listen-host',
          '127.0.0.1',
          '--listen-port',
          `${port}`,
          '-w',
          join(home, 'flows'),
          ...[`confdir=${home}`, `ssl_verify_upstream_trusted_ca=${tls.caFile}`, 'stream_large_bodies=1m'].flatMap((option) => [
            '--set',
            option,
          ]),
        ],
        UNTIMED,
      ),
      port,
    );
    return { ...server, flags: through(port, join(home, 'mitmproxy-ca-cert.pem')) };
  },
};

export function versions() {
  const said = (program, flag) =>
    spawnSync(program, [flag], { encoding: 'utf8' })
      .output.join('')
      .match(/\d+\.\d+\.\d+/)[0];
  return `nginx ${said(nginxPath(), '-v')}, mitmproxy ${said(mitmdumpPath(), '--version')}, curl ${said('curl', '--version')}`;
}

const through = (port, ca) => ['--proxy', `http://127.0.0.1:${port}`, '--cacert', ca];

async function serving(started, port) {
  running.add(started);
  await until(async () => {
    if (started.status !== undefined) throw new Error(`${started.child.spawnfile} ended: ${started.stderr}`);
    const probe = net.connect(port, '127.0.0.1');
    return once(probe, 'connect').then(
      () => probe.end(),
      () => false,
    );
  });
  const stop = () => {
    running.delete(started);
    started.child.kill();
    return started.ended;
  };
  return { stop, megabytes: () => (residentKilobytes(started.child.pid) * 1024) / 1e6 };
}

/** The most that a process has held. macOS tells only what it holds now. */
function residentKilobytes(pid) {
  if (process.platform === 'linux') return Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmHWM:\s*(\d+)/)[1]);
  return Number(execFileSync('ps', ['-o', 'rss=', '-p', `${pid}`]));
}

const found = (program) => [...process.env.PATH.split(':'), '/usr/sbin'].map((dir) => join(dir, program)).find(existsSync);

function install(what, ...commands) {
  console.error(`Installing ${what}`);
  for (const [program, ...args] of commands) execFileSync(program, args, { stdio: ['inherit', process.stderr, process.stderr] });
}

function nginxPath() {
  if (found('nginx')) return found('nginx');
  const apt = [...(IS_ROOT ? [] : ['sudo']), 'apt-get'];
  if (process.platform === 'darwin') install('nginx with Homebrew', ['brew', 'install', 'nginx']);
  else install('nginx with apt', [...apt, 'update'], [...apt, 'install', '--yes', 'nginx-light']);
  return found('nginx');
}

function mitmdumpPath() {
  const [prefix, mamba] = [join(ROOT, '.tools/mitmproxy'), found('micromamba')];
  const path = found('mitmdump') ?? join(prefix, 'bin/mitmdump');
  if (existsSync(path)) return path;
  if (mamba) {
    const places = ['--root-prefix', join(ROOT, '.tools/mamba'), '--prefix', prefix];
    install(`mitmproxy from conda-forge into ${prefix}`, [
      mamba,
      'create',
      '--quiet',
      '--yes',
      ...places,
      '--channel',
      'conda-forge',
      'mitmproxy',
    ]);
  } else {
    install(
      `mitmproxy from PyPI into ${prefix}`,
      ['python3', '-m', 'venv', prefix],
      [join(prefix, 'bin/pip'), 'install', '--quiet', 'mitmproxy'],
    );
  }
  return path;
}
