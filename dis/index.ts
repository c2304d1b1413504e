// reckon-mesh/dis. Nothing here needs Node: sockets and files are in the `reckon dis` command.
export { decodeEntityStates, type SkipReason } from './decode.js'
export { encodeEntityState } from './encode.js'
export {
  createEntityState,
  type DisEntityId,
  type DisEntityType,
  type DisOrientation,
  type EntityStatePdu,
} from './entity-state.js'
export { createGateway, type Gateway, type GatewayStats } from './gateway/gateway.js'
export type { GatewayOptions, GatewaySettings, GatewaySkipReason } from './gateway/options.js'
export { type Geodetic, geodeticFromLocation, locationFromGeodetic } from './geodesy.js'
export { type DisMotion, LocalFrame, type LocalMotion } from './local-frame.js'
export { timestampFromSeconds, timestampToSeconds } from './timestamp.js'
