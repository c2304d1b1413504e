export * from './exports.js'
export { joinRoom } from './runtime/browser.js'
export type { JoinOptions } from './runtime/join-options.js'
