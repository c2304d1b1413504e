/** Both ends are included. */
export interface VersionRange {
  least: number
  most: number
}

/** The peer protocols that this build speaks: the packets and reliable messages that nodes send each other. */
export const PROTOCOL_VERSIONS: Readonly<VersionRange> = { least: 2, most: 2 }

/**
 * The version of what nodes and the server say to each other. A server refuses a higher one than its own, so
 * an optional field or a new type of message does not raise it: see docs/internals/wire-format.md.
 */
export const SIGNALING_VERSION = 2
