export * from './exports.js'
export { joinRoom } from './runtime/headless.js'
export type { JoinOptions } from './runtime/join-options.js'
