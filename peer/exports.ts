export type { Quat, Vec3 } from '../protocol/geometry.js'
export type { Json } from '../protocol/json.js'
export type { ListedRoom, RoomList } from '../protocol/lobby.js'
export type { PlayerId, Role } from '../protocol/players.js'
export type { SavedRoom } from '../protocol/saved-room.js'
export type { Dismissal, NodeId, RefusalCode } from '../protocol/signaling.js'
export type {
  ChannelSample,
  Channels,
  Constraint,
  Entity,
  EntityId,
  EntitySettings,
  Fields,
  MoveOptions,
  Parent,
  SpawnOptions,
} from './api/entity.js'
export { type ErrorCode, ReckonError } from './api/error.js'
export type { Progress, Refused, ServerState } from './api/events.js'
export type {
  EntityOf,
  FieldsSchema,
  KindOptions,
  Kinds,
  ReportedMotion,
  SpawnOptionsOf,
} from './api/kinds.js'
export type * from './api/messages.js'
export type {
  MotionSample,
  MotionSettings,
  PduCause,
  Planar,
  Pose,
  Predictor,
  Preset,
  Smoother,
  Vec2,
} from './api/motion.js'
export type { RoomOptions, RoomSettings, RoomStorage, Visibility } from './api/options.js'
export type { LinkConditions, LinkState, Peer } from './api/peer.js'
export type {
  RecordedChannel,
  RecordedMotion,
  RecordedRide,
  RecordedSettings,
  Recorder,
  Recording,
  RecordOptions,
  TelemetryRow,
} from './api/recording.js'
export type { Room, RoomEvents } from './api/room.js'
export type { BudgetStatus, LinkLimit, PeerStats, RoomStats, TrafficStats } from './api/stats.js'
export type * from './api/world.js'
export * from './motion/euler.js'
export { record } from './record.js'
