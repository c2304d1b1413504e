// The prebuilt file needs no Node polyfills, so it works under any bundler with no configuration.
declare module 'simple-peer/simplepeer.min.js' {
  export { default } from 'simple-peer'
}
