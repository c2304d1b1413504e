import type { Stamps } from '../../../protocol/entity-state.js'
import type { Pdu } from '../../../protocol/pdu.js'
import type { ChannelStep } from '../../../protocol/pdu-channels.js'
import type { Fields } from '../../api/entity.js'
import type { Preset } from '../../api/motion.js'
import type { Identity, Ownership } from '../context.js'
import type { FieldState } from '../fields.js'
import type { MotionGuard } from './motion-guard.js'

/** What a peer says of an entity that it claims to own. It drives a replica only while the ledger agrees. */
export interface AnnouncementOf<Entity> extends Identity, Ownership {
  /** As the peer sent them, and as this node's schema gives them. */
  sentFields: Fields
  fields: FieldState
  /** Why some of those do not fit the schema, if they do not. */
  fieldsRefusal?: string | undefined
  /** When they last changed, and the last hit that they take into account. */
  fieldsAtMs: number
  mark: number
  stamps: Stamps
  /** Its motion as it was announced, if that may have been inherited. */
  readonly first: Pick<AnnouncementOf<Entity>, 'pdu' | 'channelNames' | 'stepped'> | undefined
  /** The newest. It says which frame the entity is in. */
  pdu: Pdu
  /** The numeric channels in its PDUs, and the newest values of the others. */
  channelNames: readonly string[]
  stepped: ChannelStep
  preset: Preset | undefined
  hidden: boolean
  /** The room time at which it was announced, going by its first PDU. */
  readonly sinceMs: number
  readonly entering: boolean
  /** Local times: when a projectile ends; and when its owner was last heard, if it says no more of it. */
  readonly endsAtMs: number | undefined
  heardAtMs?: number
  isHandedOver?: boolean
  readonly guard: MotionGuard | undefined
  entity: Entity | undefined
}
