"""A policy that compares salaries, over a table that also holds what nobody else may see."""

from policy_studio import Policy

PAYROLL = """\
An employee has a team (text), a salary (a number), a diagnosis (text, optional) and a mentor (an employee, optional).
An employee may or may not be pregnant.
The team cost of an employee is the total salary of all employees (the colleague)
where the colleague's team is the employee's team.
An employee is outearned exactly when there is an employee (the colleague) where
the colleague's team is the employee's team and the colleague's salary is more than the employee's salary.
An employee is protected exactly when the employee is pregnant or the employee has a diagnosis.
Decide the team cost of an employee.
Decide whether an employee is outearned.
"""
STAFF = """\
employee,team,salary,diagnosis,mentor,pregnant
Ann,Sales,100,ASTHMA,,no
Bob,Sales,200,BULIMIA,Ann,no
Cat,sales,400,,Ann,yes
Dan,Legal,800,DIABETES,,no
"""
TEAM, SALARY, DIAGNOSIS = (f"the {field} of an employee" for field in ("team", "salary", "diagnosis"))
COST_OF_ANN = "What is the team cost of Ann?"


def payroll(folder, staff=STAFF):
    """The policy, with the path of its table."""
    (path := folder / "employees.csv").write_text(staff)
    return Policy.from_text(PAYROLL), path


def record_of(certificate, name):
    return next(record for record in certificate["evidence"]["records"] if record["name"] == name)
