/** With its 78 bytes of headers, a packet this size still crosses any path in one piece. */
export const MAX_PACKET_BYTES = 1100
export const MAX_NAME_LENGTH = 64

/** A user's unreliable message: it must fit one packet. */
export const MAX_DATAGRAM_BYTES = 1000
/** A user's reliable message, which is cut into pieces. */
export const MAX_MESSAGE_BYTES = 4 * 1024 * 1024
/** One of the library's own, such as a snapshot. */
export const MAX_STREAM_MESSAGE_BYTES = 24 * 1024 * 1024

export const MAX_ENTITIES_PER_NODE = 20_000
/** The longest that an entity, and with it a seat, waits for its player: as long as the ledger remembers a leaver. */
export const MAX_KEEP_MS = 600_000
export const MAX_KIND_LENGTH = 64
export const MAX_ENTITY_ID_LENGTH = 256
/** All of one entity's fields, as JSON text. */
export const MAX_FIELDS_LENGTH = 16_384

/** The most links from an entity up to the root that it rides on. */
export const MAX_ATTACHMENT_DEPTH = 8
/** The most parents that a node can ask to hold beyond its visibility radius. */
export const MAX_PINNED_PARENTS = 1024
/** Of one entity, besides its scale. */
export const MAX_CHANNELS = 32
/** Of a channel's name, and of a string in it. */
export const MAX_CHANNEL_TEXT_LENGTH = 64
/** The largest number in a channel, and the largest rate. */
export const MAX_CHANNEL_VALUE = 1e15
