import pytest

from app.language.privacy import asks_to_forget, is_off_the_record, without_private

OFF_THE_RECORD = """\
Off the record: I am leaving in May
I am leaving in May (off-the-record)
keep this off the record please
This is off record, but I am leaving
Keep this private. I am leaving in May
I am leaving in May, please keep that private
keep this conversation confidential
Please treat this as confidential
keep what I say next to yourself
Between us, I am leaving in May
just between you and me I am leaving
I am leaving in May, but that stays between us
I am leaving in May. This is between us
can we keep it between us? I am leaving
Don’t remember this: I am leaving
do not save this, I am leaving
please don't store any of this
Don't save or remember this conversation
don't write this down but I am leaving
Do not add this to your memory. I am leaving
keep this out of your notes
I don't want you to remember this
I don't want this saved
not for your memory: I am leaving
Don't tell anyone, but I am leaving
This is confidential: I am leaving
Private: I am leaving
Confidentially, I am leaving
I'm telling you this in confidence, I am leaving
Can you not record this? I am leaving
this shouldn't be stored anywhere: I am leaving
Not to be remembered: I am leaving
pls keep private: I am leaving
what I say next is private. I am leaving
this is private so please don't store it
this doesn't leave this chat, ok?
please don't keep a record of this
Confidential - I am leaving
keep this  **private**, I am leaving
keep this private since I am leaving
this is only between us
keep this private 🙏 I am leaving"""

ASKS_TO_FORGET = """\
Forget what I said about Anna
please forget that I live in Porto
Can you forget my address?
forget everything about Anna
Forget about Anna.
I want you to forget where I work
ok, forget the note about my salary
Delete Anna from your memory
erase everything you know about my ex
remove the memory about the flat
run ebbnote forget --mentioning Anna
forget the thing about my meds
take Anna out of your notes
clear your memory of my trip
get rid of the memory about my visa
purge our conversation about the flat
We broke up. Delete anything on her.
stop remembering my weight"""

NEITHER = """\
Forget about the CSS for now. I always use tabs.
forget my last idea for now, and fix the build
Forget it, I will do it myself
forget the tests and just build
Don't forget that I use tabs
I always forget my keys
What is the difference between us-east and eu-west?
explain the difference between us east and us west
The latency between us and the client is high
We split the bill between us.
Make the method static, but keep it private.
keep this private method as it is
Read the id off the record and log it
take the timestamp off the record before saving
Don't store this in localStorage
don't keep this in memory longer than needed
I don't remember this error
we never save this, do we?
free the buffer and remove it from memory afterwards
explain the difference between us and them
make this method private
private: true in package.json stops publishing?
what we return is private, so don't export the type
remove the note about deprecation from the README
remove that from the memory store implementation
take the config out of memory and put it in redis
delete the conversation on logout
forget Redis, use Postgres
the password must not be stored.
The field is private, and the key is public
the model answers with a drop in confidence."""


@pytest.mark.parametrize("prompt", OFF_THE_RECORD.splitlines())
def test_a_mark_takes_a_prompt_off_the_record(prompt):
    assert is_off_the_record(prompt)


@pytest.mark.parametrize("prompt", ASKS_TO_FORGET.splitlines())
def test_a_request_to_forget_is_known(prompt):
    assert asks_to_forget(prompt)


@pytest.mark.parametrize("prompt", NEITHER.splitlines())
def test_the_same_words_in_other_senses_are_no_mark(prompt):
    assert not is_off_the_record(prompt)
    assert not asks_to_forget(prompt)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a <private>b</private> c", "a  c"),
        ("a <PRIVATE>b\nb</Private> c <private>d</private>", "a  c "),
        ("a <private>b <private>c</private> d</private> e", "a  e"),
        ("a <private>b, never closed", "a "),
        ("what does `<private>` do?", "what does `<private>` do?"),
    ],
)
def test_private_parts_are_left_out(text, left):
    assert without_private(text) == left
