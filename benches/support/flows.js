// What the benchmarks do in each app, with Playwright.

export const ADMIN = { username: 'keeper', password: 'made-up-password' };

/** Each with the number of its actions. */
export const FLOWS = {
  swagger: {
    actions: 20,
    async drive(page, url) {
      await page.goto(url);
      for (const things of ['books', 'authors', 'loans']) {
        const endpoint = page.locator(`#operations-${things}-get_${things}`);
        await endpoint.getByText(`List ${things}`).click();
        await endpoint.getByRole('button', { name: 'Try it out' }).click();
        await endpoint.getByPlaceholder('search').fill('tea');
        await endpoint.getByRole('button', { name: 'Execute' }).click();
        await endpoint.getByText(`"${things} 3"`).waitFor();
        await endpoint.getByRole('button', { name: 'Clear' }).click();
        await endpoint.getByText(`List ${things}`).click();
      }
      await page.getByPlaceholder('Filter by tag').fill('fines');
      await page.getByText('List books').waitFor({ state: 'detached' });
    },
  },

  django: {
    actions: 20,
    async drive(page, url) {
      await page.goto(url);
      await page.fill('#id_username', ADMIN.username);
      await page.fill('#id_password', ADMIN.password);
      await page.click('[type=submit]');
      for (const name of ['Editors', 'Readers']) {
        await page.click('.model-group .addlink');
        await page.fill('#id_name', name);
        await page.selectOption('#id_permissions_from', { index: 2 });
        await page.click('.selector-add');
        await page.click('[name=_save]');
      }
      await page.fill('#searchbar', 'Edit');
      await page.click('#changelist-search [type=submit]');
      await page.click('#result_list tbody a');
      await page.click('.model-user th a');
      await page.click('#result_list tbody a');
      await page.click('#id_last_login_1');
    },
  },

  editor: {
    actions: 22,
    async drive(page, url) {
      await page.goto(url);
      await page.click('.ql-editor');
      for (let paragraph = 0; paragraph < 10; paragraph++) {
        await page.keyboard.type('Green tea steeps for two minutes. '.repeat(6).slice(0, 199));
        await page.keyboard.press('Enter');
      }
    },
  },

  polling: {
    actions: 11,
    async drive(page, url) {
      await page.goto(url);
      for (let row = 1; row <= 10; row++) {
        await page.getByRole('button', { name: `Take job ${row}`, exact: true }).click();
        await page.getByText(`${row} taken`).waitFor();
      }
    },
  },
};
