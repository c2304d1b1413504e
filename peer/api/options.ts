import type { Vec3 } from '../../protocol/geometry.js'
import type { Json } from '../../protocol/json.js'
import type { Role } from '../../protocol/players.js'
import type { SavedRoom } from '../../protocol/saved-room.js'
import type { Constraint } from './entity.js'
import type { Kinds } from './kinds.js'
import type { Messages, Transactions } from './messages.js'
import type { MotionSettings } from './motion.js'
import type { LinkConditions } from './peer.js'
import type { WorldOptions } from './world.js'

/** The part of the world that a node wants to hold. */
export interface Visibility {
  /** Read every frame, so pass an object that moves, such as `camera.position` or `entity.position`. */
  viewpoint: Readonly<Vec3>
  /** Entities further than this from the viewpoint are not sent to this node. */
  radius: number
  /** Beyond this distance, thresholds toward this node grow in proportion to distance. Default: never. */
  fullDetailRadius?: number
}

/** What can be set on joining and changed later with `room.configure`. */
export interface RoomSettings extends MotionSettings {
  /** A cap on packets of motion a second to each peer. Error may then pass the threshold. Default none. */
  maxPacketsPerS: number | undefined
  /** Wire bytes a second to all peers together; thresholds loosen as needed to stay within it. Default none. */
  budgetBytesPerS: number | undefined
  /** Default: the whole world. */
  visibility: Visibility | undefined
  /** Worsens every packet that this node sends, for trying out bad networks. Default none. */
  conditioner: Partial<LinkConditions> | undefined
  /** Sends this node's figures to its peers once a second, for their charts and recordings. Default false. */
  telemetry: boolean
  constrain?: Constraint
}

/** Where a room is kept between visits, such as `localStorage`. Either method may return a promise. */
export interface RoomStorage {
  /** Null or undefined if there is nothing under the key. */
  getItem(key: string): string | null | undefined | PromiseLike<string | null | undefined>
  setItem(key: string, value: string): unknown
}

/** What a node is created with, on any platform. */
export interface RoomOptions<
  K extends Kinds = Kinds,
  M extends Messages = Messages,
  T extends Transactions = Transactions,
> extends Partial<RoomSettings>,
    WorldOptions {
  /** Default `'default'`. */
  room?: string
  /** In place of `room`: joins the fullest open room with an equal `match`, or founds one. JSON of up to 512 characters. */
  match?: Json
  /** How many players the room takes, if this node founds it. Default, and at most: the server's limit. */
  maxPlayers?: number
  /** Shown to peers as `peer.name`, and in recordings. At most 64 characters. */
  name?: string
  /** A secret of 16 to 256 characters. The same key gives the same `playerId` in this room; see `playerKeyOfTab`. */
  playerKey?: string
  /** Default `'player'`. The server's `authorize` hook has the last word. */
  role?: Role
  /** Shows the room in `listRooms`, if this node is its host. */
  listed?: boolean
  /** Shown in the list: JSON of up to 512 characters. */
  listData?: Json
  /** Restores the room from here, and saves it here as play goes on and at leaving, under `reckon-mesh:` and its name. */
  storage?: RoomStorage
  /** What `room.save` gave, or its JSON text. If the room has a world already, the two meet; see `room.restored`. */
  restore?: SavedRoom | string
  /** The first node sets the room's password, and later ones must match it. */
  password?: string
  /** Handed to the server's `authorize` hook. */
  token?: string
  /** Become the arbiter once caught up: for a dedicated headless authority. */
  preferArbiter?: boolean
  kinds?: K
  /** Schemas by type, for `post` and `request`. They type the data, and are checked by sender and receiver. */
  messages?: M
  /** The same for `transact`. Give every node the same ones. */
  transactions?: T
  /** Such as 100 for pixels. Every length passed or read is then in these units, and defaults scale. Default 1. */
  unitsPerMetre?: number
}
