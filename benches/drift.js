// How many of ten runs of an unchanged app have an empty diff against a first one.
//
//   WEBWITNESS=target/release/webwitness node benches/drift.js [react] [server]
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { launch, playwright, record, ROOT, scratch, until, webwitness } from '../tests/support/webwitness.js';
import { freePort } from './support/common.js';
import { against, measure, row } from './support/figures.js';
import { flow, serveApp } from './support/flow.js';

const RUNS = 10;
const VENV = join(ROOT, '.tools/django');
const PYTHON = join(VENV, 'bin/python');
const ADMIN = { username: 'keeper', password: 'made-up-password' };

/** Each run gets a server of its own from `serve`, on another port. Diffs that are not empty go to stderr. */
async function countEmptyDiffs(name, serve, command) {
  const cwd = scratch();
  let [empty, steps] = [0, 0];
  for (let number = 0; number <= RUNS; number++) {
    const app = await serve();
    const run = await record(['--allow', 'write(127.0.0.1)'], command(app.url), { cwd, id: `run-${number}` });
    app.close();
    assert.equal(run.status, 0, run.stderr);
    steps ||= run.steps().length;
    if (number === 0) continue;
    const { status, stdout } = await webwitness(['diff', 'run-0', `run-${number}`], { cwd });
    if (status === 0) empty++;
    else console.error(stdout);
  }
  row(name, steps, `${empty} of ${RUNS}`, against('all', empty === RUNS));
}

/** A new Django project with one administrator. */
function djangoProject() {
  const cwd = scratch();
  const python = (program, ...args) =>
    execFileSync(program, args, { cwd, env: { ...process.env, DJANGO_SUPERUSER_PASSWORD: ADMIN.password } });
  if (!fs.existsSync(join(VENV, 'bin/django-admin'))) {
    console.error('Installing Django from PyPI into .tools');
    python('python3', '-m', 'venv', VENV);
    python(PYTHON, '-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', 'django<6');
  }
  python(PYTHON, '-m', 'django', 'startproject', 'shop', '.');
  python(PYTHON, 'manage.py', 'migrate');
  python(PYTHON, 'manage.py', 'createsuperuser', '--noinput', '--username', ADMIN.username, '--email', 'keeper@shop.test');
  return cwd;
}

/** Serves a copy, so that every run starts with the same data. */
async function serveDjango(project) {
  const [cwd, host] = [scratch(), `127.0.0.1:${await freePort()}`];
  fs.cpSync(project, cwd, { recursive: true });
  const server = launch(PYTHON, ['manage.py', 'runserver', '--noreload', host], { cwd });
  await until(() => fetch(`http://${host}/`).catch(() => assert.equal(server.status, undefined, server.stderr)));
  return { url: `http://${host}/admin/`, close: () => server.child.kill() };
}

async function administer({ page, url, username, password }) {
  await page.goto(url);
  await page.fill('#id_username', username);
  await page.fill('#id_password', password);
  await page.click('[type=submit]');
  await page.click('.model-group .addlink');
  await page.fill('#id_name', 'Editors');
  await page.selectOption('#id_permissions_from', { index: 2 });
  await page.click('.selector-add');
  await page.click('[name=_save]');
  await page.click('.model-user th a');
  await page.click('#result_list tbody a');
  await page.click('#id_last_login_1');
}

await measure(['app', 'steps', 'empty diffs', 'target'], {
  react: () => countEmptyDiffs('Swagger UI (React)', serveApp, flow),

  server() {
    const project = djangoProject();
    return countEmptyDiffs(
      "Django's admin (server-rendered)",
      () => serveDjango(project),
      (url) => playwright(administer, { url, ...ADMIN }),
    );
  },
});
