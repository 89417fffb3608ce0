/* The source of older.*.bc; README.md says how they were made. */
struct account { long balance; unsigned flags : 3; char name[8]; };
enum kind { DEBIT = -1, CREDIT = 1 };
static const char *const names[] = {"debit", "credit"};
void report(struct account *, const char *, ...);

long post(struct account *account, enum kind kind, long amount) {
    struct account copy = *account;
    for (int round = 0; round < amount; round++)
        report(&copy, names[kind > 0], round, (long)&report);
    return __atomic_add_fetch(&account->balance, kind * amount, __ATOMIC_SEQ_CST);
}
