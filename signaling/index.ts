export { type AttachOptions, attachSignaling, type Signaling } from './attach.js'
export type { Limits } from './limits.js'
export type {
  Admission,
  HostedTurnOptions,
  JoinRequest,
  Logger,
  SignalingOptions,
  TurnOptions,
} from './options.js'
export type { RoomSummary } from './rooms/summaries.js'
export { type RunningServer, type ServerOptions, startServer } from './standalone.js'
