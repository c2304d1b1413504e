/** Thrown by every decoder. Whoever reads from a wire catches it, counts it and carries on. */
export class MalformedError extends Error {
  override readonly name: string = 'MalformedError'
}
