// `unsent_requests.rs` writes these constants into an exported test, ahead of `unsent-requests.js`.

declare const production: { hosts: RegExp; except: RegExp[] }[];
declare const refusesNewWrites: boolean;
