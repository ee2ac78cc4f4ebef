const REHEARSAL =
  /(?:^|[^a-z])(?:staging|stage|dev|development|test|testing|qa|ci|preview|sandbox)(?:$|[^a-z])/i;

/** Whether its name says that no user depends on this environment. */
export function isRehearsal(environment: string): boolean {
  return REHEARSAL.test(environment);
}
