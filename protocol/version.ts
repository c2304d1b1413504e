/** Covers packets, reliable messages and signaling. Nodes of different versions refuse each other. */
export const PROTOCOL_VERSION = 1
