// Django's admin, a server-rendered app.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { launch, ROOT, scratch, until } from '../../tests/support/webwitness.js';
import { freePort } from './common.js';
import { ADMIN } from './flows.js';

const VENV = join(ROOT, '.tools/django');
const PYTHON = join(VENV, 'bin/python');

/** A new Django project with one administrator. */
export function djangoProject() {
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

/** Serves a copy, so that every run starts with the same data. `settings` is Python to add to them. */
export async function serveDjango(project, settings) {
  const [cwd, host] = [scratch(), `127.0.0.1:${await freePort()}`];
  fs.cpSync(project, cwd, { recursive: true });
  if (settings) fs.appendFileSync(join(cwd, 'shop/settings.py'), settings);
  const server = launch(PYTHON, ['manage.py', 'runserver', '--noreload', host], { cwd });
  await until(() => fetch(`http://${host}/`).catch(() => assert.equal(server.status, undefined, server.stderr)));
  return { url: `http://${host}/admin/`, close: () => server.child.kill() };
}
