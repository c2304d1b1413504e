/** With its 78 bytes of headers, a packet this size still crosses any path in one piece. */
export const MAX_PACKET_BYTES = 1100
export const MAX_NAME_LENGTH = 64

/** A user's unreliable message: it must fit one packet. */
export const MAX_DATAGRAM_BYTES = 1000
/** A reliable message, which is cut into packets. */
export const MAX_MESSAGE_BYTES = 4 * 1024 * 1024

export const MAX_ENTITIES_PER_NODE = 20_000
export const MAX_KIND_LENGTH = 64
export const MAX_ENTITY_ID_LENGTH = 256
/** All of one entity's fields, as JSON text. */
export const MAX_FIELDS_LENGTH = 16_384
