import type { Json } from '../../protocol/json.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { Entity } from './entity.js'
import type { FieldsSchema } from './kinds.js'

/** What `room.send` takes. */
export interface SendOptions {
  /** Default: every peer. */
  to?: NodeId
  /** Default true: once, in order, up to 4 MiB. Otherwise at most once, in any order, up to 1,000 bytes. */
  reliable?: boolean
  /** Has each peer report it when it draws this moment of the entity, such as a shot with the pose that fired it. */
  with?: Entity<string, unknown>
}

/** What `room.request` takes. */
export interface PeerRequestOptions {
  /** Default 10,000. */
  timeoutMs?: number
  /** Stops waiting, and rejects with `aborted`. */
  signal?: AbortSignal
}

/** A type with nothing in it that JSON would lose. Unlike `Json`, it lets an `interface` through. */
export type JsonLike<Value> = Value extends Json | undefined
  ? Value
  : Value extends (...args: never[]) => unknown
    ? never
    : Value extends object
      ? { [Name in keyof Value]: JsonLike<Value[Name]> }
      : never

/** Messages by type: the schema of each one's data, and for a request also that of its answer. */
export type Messages = Record<string, FieldsSchema | { data: FieldsSchema; answer: FieldsSchema }>

/** Transactions by type: the schema of each one's data. */
export type Transactions = Record<string, FieldsSchema>

/** What a schema gives, or JSON where none was declared. */
export type Parsed<Schema> =
  Schema extends FieldsSchema<infer Value> ? (unknown extends Value ? Json : Value) : never

/** The data of a declared message. */
export type DataOf<Declared> = Parsed<
  Declared extends { data: infer Schema; answer: unknown } ? Schema : Declared
>

/** The answer to a declared request. */
export type AnswerOf<Declared> = Declared extends { answer: infer Schema } ? Parsed<Schema> : undefined

/** Takes the messages of one type. What it returns, or resolves with, answers a request. */
export type MessageHandler<Declared> = (
  data: DataOf<Declared>,
  from: NodeId,
) => [Declared] extends [{ answer: unknown }] ? AnswerOf<Declared> | Promise<AnswerOf<Declared>> : unknown
