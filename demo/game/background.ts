import { ReckonError } from 'reckon-mesh'

/** Lets a request to the ledger run on unwatched. It rejects when this node leaves, which is no fault. */
export function inBackground(request: Promise<unknown>): void {
  request.catch((error: unknown) => {
    if (!(error instanceof ReckonError && error.code === 'left')) throw error
  })
}
