/** What nodes say to each other. A room has one number, and the server refuses a node of another. */
export const PROTOCOL_VERSION = 3

/** What nodes and the server say to each other. An optional field or a new type of message does not raise it. */
export const SIGNALING_VERSION = 3
