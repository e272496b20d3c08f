// A back office made of react-admin's own components. `FAULT` names the one line of it that is wrong, if any.
/* global FAULT */
import simpleRestProvider from 'ra-data-simple-rest';
import * as ra from 'react-admin';
import { createRoot } from 'react-dom/client';

const is = (name) => FAULT === name;
const when = (name, styles) => (is(name) ? styles : {});
const restyled = (component, slot, name, styles) => when(name, { [component]: { styleOverrides: { [slot]: styles } } });

const theme = {
  ...ra.defaultLightTheme,
  palette: { ...ra.defaultLightTheme.palette, ...when('error colour', { error: { main: '#2e7d32' } }) },
  components: {
    ...ra.defaultLightTheme.components,
    ...restyled('MuiButton', 'root', 'button cursor', { cursor: 'not-allowed' }),
    ...restyled('MuiButton', 'root', 'button corners', { borderRadius: 5 }),
    ...restyled('MuiTablePagination', 'root', 'pagination hidden', { visibility: 'hidden' }),
    ...restyled('MuiTablePagination', 'displayedRows', 'count unreadable', { color: '#fafafb' }),
    ...restyled('MuiPagination', 'root', 'pages dead', { pointerEvents: 'none' }),
    ...restyled('MuiTableCell', 'head', 'heads not sticky', { position: 'static !important' }),
    ...restyled('MuiCard', 'root', 'card cut off', { maxHeight: 900, overflow: 'hidden !important' }),
    ...restyled('MuiFormLabel', 'root', 'label font', { letterSpacing: 1 }),
    ...restyled('MuiCheckbox', 'root', 'checkbox size', { padding: '3px !important' }),
    ...restyled('MuiSnackbarContent', 'root', 'toast colour', { background: 'darkred' }),
  },
};

const List = () => (
  <ra.List perPage={is('page size') ? 39 : 40} sort={{ field: 'id', order: is('sort order') ? 'DESC' : 'ASC' }}>
    <ra.Datagrid rowClick="edit" rowSx={({ id }) => when('far row faded', id === 38 ? { opacity: 0.3 } : {})}>
      <ra.TextField
        source="name"
        label={is('column title') ? 'Nmae' : 'Name'}
        sx={when('name clipped', { display: 'block', width: 30, overflow: 'hidden', whiteSpace: 'nowrap' })}
      />
      <ra.NumberField
        source="price"
        options={{ style: 'currency', currency: is('currency') ? 'EUR' : 'USD' }}
        textAlign={is('alignment') ? 'left' : 'right'}
      />
      <ra.BooleanField source={is('wrong field') ? 'featured' : 'stocked'} />
      <ra.ImageField
        source="picture"
        sx={{ '& img': { width: 20, height: '20px !important', ...when('picture grey', { filter: 'grayscale(1)' }) } }}
      />
    </ra.Datagrid>
  </ra.List>
);

function Edit() {
  const notify = ra.useNotify();
  const onSuccess = () => {
    notify(is('toast words') ? 'Deleted' : 'Saved', { autoHideDuration: 1000 });
    if (is('console error')) console.error('Cannot read the saved product');
    if (is('late error')) setTimeout(() => notify('Sync failed', { type: 'error' }), 1500);
  };
  const transform = (product) => ({ ...product, ...when('price as text', { price: `${product.price}` }) });
  return (
    <ra.Edit mutationMode="pessimistic" mutationOptions={{ onSuccess }} transform={transform}>
      <ra.SimpleForm mode="onBlur">
        <ra.TextInput source="name" validate={is('no validation') ? [] : ra.required()} />
        <ra.NumberInput source="price" disabled={is('field disabled')} sx={when('field narrow', { width: 90 })} />
        <div style={{ height: 900 }} />
        <ra.TextInput source="notes" sx={when('far field gone', { display: 'none' })} />
      </ra.SimpleForm>
    </ra.Edit>
  );
}

const fetchJson = (url, options) => {
  if (is('saved twice') && options?.method === 'PUT') ra.fetchUtils.fetchJson(url, options);
  return ra.fetchUtils.fetchJson(url, options);
};

createRoot(document.getElementById('app')).render(
  <ra.Admin dataProvider={simpleRestProvider('/api', fetchJson)} theme={theme} disableTelemetry>
    <ra.Resource name="products" list={List} edit={Edit} />
  </ra.Admin>,
);
