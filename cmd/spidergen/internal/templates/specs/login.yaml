description: Reads a page that is behind a login form.
params:
  user: {env: LOGIN_USER}
  password: {env: LOGIN_PASSWORD, secret: true}

start:
  url: {{url}}
  session: member

sessions:
  member:
    login:
      url: {{url}}  # or the login form's URL, if this URL does not redirect to it
      page: login_form
    expired: status == 401 || exists(css("input[type=password]"))

items:
  Item:
    title: title
    heading: h1
    url: ${url}

pages:
  page:
    emit: Item
  login_form:
    follow:
      submit: form:has(input[type=password])
      body:
        form:  # by the names of the form's inputs
          username: ${user}
          password: ${password}
      page: welcome
  welcome:
    assert: {that: 'not exists(css("input[type=password]"))', message: the site rejected the login}
