// simple-peer's main file needs Node's streams, so it fails under a bundler with no configuration. Its prebuilt
// file brings them along, at 28 kB gzipped. In dist/, scripts/trim replaces this module with the same
// simple-peer minus the streams and the methods that we never use.
export { default } from 'simple-peer/simplepeer.min.js'
