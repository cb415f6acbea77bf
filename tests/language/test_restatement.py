import pytest

from app.language.restatement import says_the_same


@pytest.mark.parametrize(
    ("captured", "other"),
    [
        ("use pnpm here", "This project uses pnpm as its package manager, not npm."),
        ("use pnpm here", "Use pnpm, never npm or yarn, to install packages and run scripts."),
        ("its uv not pip", "Use uv instead of pip in this repository."),
        ("money is always integer cents in this codebase", "Money is stored as integer cents, never as floats."),
        ("I'm allergic to peanuts", "The user has a peanut allergy."),
        ("I'm vegan", "User is vegan."),
        ("Never force push to main.", "Do not force-push to the main branch."),
        ("I always use tabs.", "The user prefers tabs for indentation."),
        ("Don't mock the database in tests.", "Tests must not mock the database."),
        ("im on windows", "The user works on Windows."),
        ("Staging runs on port 6543.", "The staging server listens on port 6543."),
        ("don't forget to use the venv in this project", "Always use the project's venv."),
        ("From now on always run the linter before you commit", "Run the linter before every commit."),
        ("My sister lives in Oslo.", "The user's sister lives in Oslo."),
        ("I live in Leeds.", "The user lives in Leeds."),
        ("never push to master", "Never push directly to the master branch; open a pull request."),
        ("always write dates as ISO 8601", "The user wants dates written in ISO 8601 format."),
        ("never touch the vendor folder", "Never edit files in the vendor folder, because upgrades overwrite them."),
        ("I'm vegan", "The user is vegan, so recipes must contain no meat, dairy, eggs or honey."),
        ("stop using moment", "Use date-fns for dates; do not use moment."),
        ("we deploy with helm", "Deployments use Helm charts."),
        ("never rename the columns", "Database columns must never be renamed."),
        ("i don't want to use material icons", "Avoid Material icons in this project."),
    ],
)
def test_other_words_for_one_statement_are_the_same(captured, other):
    assert says_the_same(captured, other)


@pytest.mark.parametrize(
    ("captured", "other"),
    [
        ("use pnpm here", "Use yarn in this project."),
        ("use pnpm here", "Use yarn instead of pnpm."),
        ("use pnpm here", "pnpm install fails behind the proxy unless strict-ssl is off."),
        ("I always use tabs.", "The user prefers spaces over tabs."),
        ("Never force push to main.", "Force pushing to main is fine."),
        ("Never force push to main.", "Never force push to release."),
        ("I live in Leeds.", "The user lives in York."),
        ("I live in Leeds.", "The user was born in Leeds."),
        ("I'm vegan", "The user's sister is vegan."),
        ("I'm vegan", "Rosa is vegan."),
        ("My sister is allergic to eggs.", "The user has a severe egg allergy."),
        ("I'm allergic to peanuts and shellfish", "The user has a severe peanut allergy."),
        ("I'm allergic to raw celery", "The user is allergic to raw carrots."),
        ("Staging runs on port 6543.", "Staging runs on port 7000."),
        ("Staging runs on port 6543.", "Production runs on port 6543."),
        ("we deploy the api to render", "We deploy the API to Fly."),
        ("Standup is at nine on Mondays.", "Standup is at nine on Tuesdays."),
        ("always run the linter before you commit", "Always run the tests before you commit."),
        ("always run the linter before you commit", "Always run the linter after you commit."),
        ("never push to master", "Never push to staging on Fridays; master is deployed automatically."),
        ("never log emails", "Never log passwords; emails are fine."),
        ("always write dates as ISO 8601", "The importer crashed on ISO 8601 dates with an offset."),
        ("always run the tests", "Run the tests with -x when debugging."),
        ("use pnpm here", "pnpm is slow on CI, because its store is not cached."),
        ("always round amounts down", "Round amounts up for tax."),
        ("I work in Berlin time", "The user's manager works in Berlin time."),
        ("I'm on it", "The user is on it."),
    ],
)
def test_another_subject_value_or_sense_is_not(captured, other):
    assert not says_the_same(captured, other)
